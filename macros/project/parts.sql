{#
A var can narrow a model to one part of its table, as `tenant = '{{ var("tenant") }}'` does. The rows alone do not show
it, since a var that only labels them looks the same. So the log keeps digests of the vars' values and of the query's
selectors: the literals that it tests for equality outside a select list, and the tables that it reads. For a pattern
that deletes what it does not see, so are both ends of a range of numbers that are not dates. Returns
  vars, selectors   those digests; `vars` by name, each a list with one digest for each value
  narrowing         the names of the vars that have a value among the selectors
#}
{% macro _part_read(spec, model_sql) %}
  {% set values = idem._var_values(spec) %}
  {% set selectors = idem._selectors(spec, model_sql, values) if values else [] %}
  {% set digests, narrowing = {}, [] %}
  {% for name, texts in values.items() %}
    {% set searched = idem._selectors_in_reach(spec, name, selectors) | join('\n') %}
    {% do digests.update({name: []}) %}
    {% for text in texts %}
      {% do digests[name].append(local_md5(text)[:8]) %}
      {# A day or a time moves on with each run, which harms only a pattern that deletes what it does not see. #}
      {% set is_time = modules.re.match('(19|20)[0-9]{2}-?[01][0-9]-?[0-3][0-9]', text) %}
      {% set whole = '(?i)(?<![A-Za-z0-9])' ~ modules.re.escape(text) ~ '(?![A-Za-z0-9])' %}
      {% if (spec.pattern.mirrors or not is_time) and modules.re.search(whole, searched) %}
        {% do narrowing.append(name) if name not in narrowing %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {{ return({'vars': digests, 'selectors': local_md5(selectors | join('\n'))[:16], 'narrowing': narrowing}) }}
{% endmacro %}


{# A var that the model does not read can only name one of its tables, as in a source's identifier. #}
{% macro _selectors_in_reach(spec, name, selectors) %}
  {% set computed_name = '\\bvar\\s*\\((?!\\s*[\'"][\\w\\s.-]*[\'"]\\s*[,)])' %}
  {% set is_read = name in idem._named_vars(spec) | map('last')
    or modules.re.search(computed_name, spec.logic.all_text) %}
  {% set tables = [] %}
  {% for selector in selectors if not is_read and modules.re.match('(?i)from|join', selector) %}
    {% do tables.append(selector) %}
  {% endfor %}
  {{ return(selectors if is_read else tables) }}
{% endmacro %}


{# By name, as text: the command line's vars, and the vars and environment variables that the model names. #}
{% macro _var_values(spec) %}
  {% set given = dict(idem._command().vars) %}
  {% for kind, name in idem._named_vars(spec) %}
    {% do given.update({name: var(name, none) if kind == 'var' else env_var(name, '')}) %}
  {% endfor %}
  {% set own = spec.vars.own_names + spec.settings.idem_own_names + ['lookback_days'] %}
  {% set values = {} %}
  {% for name, value in given.items() if name not in own and not (name | string).startswith('idem_') %}
    {% set listed = value.values() | list if value is mapping else idem._as_list(value) %}
    {% set texts = listed | reject('boolean') | join(',') | replace('None', 'null') if value is not none else '' %}
    {% do values.update({name: texts.split(',') | map('trim', ' \'"') | select | list}) if texts | length < 2000 %}
  {% endfor %}
  {{ return(values) }}
{% endmacro %}


{# (function, name) for each call. One that stands inside an SQL string is spaced otherwise in the logic's text. #}
{% macro _named_vars(spec) %}
  {{ return(modules.re.findall('\\b(var|env_var)\\s*\\(\\s*[\'"]\\s*([^\'"\\s]+)', spec.logic.all_text)) }}
{% endmacro %}


{# Views are not compiled with the model, so the vars that they name are filled in here. #}
{% macro _selectors(spec, model_sql, values) %}
  {% set re, code = modules.re, namespace(text=spec.logic.views | join(' ; ')) %}
  {% for call, name in re.findall('(\\{\\{\\s*(?:env_)?var\\(\\s*[\'"]([^\'"]+).*?\\}\\})', code.text) %}
    {% set code.text = code.text | replace(call, (values.get(name) or ['']) | join(', ')) %}
  {% endfor %}
  {% set text = re.sub("(?s)('[^']*')|--[^\\n]*|/\\*.*?\\*/", '\\1', model_sql ~ ' ; ' ~ code.text) %}
  {% set text = re.sub('(?i)(\\b(?:extract|trim|substring)\\s*\\([^()]*?|\\bdistinct\\s+)\\bfrom\\b', '\\1', text) %}
  {% set text = re.sub('(?is)\\bselect\\b.*?(?=\\bfrom\\b|\\bselect\\b|$)', ' ', text) %}
  {% set literal = "(?:'(?:[^']|'')*'|\"[^\"]*\"|-?[0-9][0-9.]*)" %}
  {% set number = '(?!(?:19|20)[0-9]{6})-?[0-9][0-9.]*(?:\\s*[-+*]\\s*[0-9.]+)*' %}
  {% set between = '(?i)\\bbetween\\s+N\\s+and\\s+N|>=?\\s*N\\s+and\\s+\\S+\\s*<=?\\s*N' | replace('N', number) %}
  {{ return((re.findall(between, text) if spec.pattern.mirrors else []) + re.findall(
    '(?i)(?:(?<![<>!])=|\\b(?:i?like|in\\s*\\((?:\\s*select\\b)?|in\\s+unnest\\s*\\(\\s*\\[))'
    ~ '(?:\\s*(?:\\w+\\s*\\(|date\\b|timestamp\\b))*\\s*' ~ literal ~ '(?:\\s*,\\s*' ~ literal ~ ')*'
    ~ '|\\bis\\s+null|' ~ literal ~ '\\s*\\)?\\s*(?:=|in\\b)'
    ~ '|\\b(?:from|join)\\s+(?:read_\\w+\\s*\\(\\s*)?[^\\s(),]+', text
  )) }}
{% endmacro %}
