{#
What makes a model's rows: its SQL, and the macros, views and ephemeral models under it. `text` is the model's own and
`all_text` the whole, both blind to comments, spacing and config, as is the `fingerprint`. `views` has their code as
written. dbt's macros and idem's are left out, so that an upgrade changes no model.
#}
{% macro _logic_of(node) %}
  {% set texts, views = [idem._code_with_macros(node)], [] %}
  {% for each in idem._upstream_nodes(node) if idem._is_transparent(each.node) %}
    {% do texts.append(idem._code_with_macros(each.node)) %}
    {% do views.append(each.node.raw_code) if each.node.config.materialized == 'view' %}
  {% endfor %}
  {% set all_text = ([texts[0]] + texts[1:] | sort) | join('\n') %}
  {{ return({'fingerprint': local_md5(all_text)[:16], 'text': texts[0], 'all_text': all_text, 'views': views}) }}
{% endmacro %}


{% macro _code_with_macros(node) %}
  {{ return(idem._once('code of ' ~ node.unique_id, idem._expanded_code, node.raw_code or '')) }}
{% endmacro %}


{% macro _expanded_code(raw_code) %}
  {% set code = idem._essence(raw_code) %}
  {% set sources, waiting = {}, idem._calls_in(code) %}
  {# The list grows while it is walked. #}
  {% for package, name in waiting %}
    {% set place = 'macro ' ~ package ~ '.' ~ name ~ ' in ' ~ model.package_name %}
    {% set macro = idem._once(place, idem._users_macro, package, name) %}
    {% if macro and macro.id not in sources %}
      {% do sources.update({macro.id: macro.essence}) %}
      {% do waiting.extend(macro.calls) %}
    {% endif %}
  {% endfor %}
  {{ return(([code] + sources.values() | sort) | join('\n')) }}
{% endmacro %}


{% macro _users_macro(package, name) %}
  {% set found = idem._macro_called(package, name) %}
  {% if not found or found.package in ['dbt', 'dbt_spark', 'dbt_' ~ adapter.type()]
      or (found.package == 'idem' and (name[0] == '_' or name in ['window', 'is_incremental', 'as_of', 'start'])) %}
    {{ return(none) }}
  {% endif %}
  {% set essence = idem._essence(found.source) %}
  {% set calls = idem._calls_in(essence) %}
  {# dbt has worked out where the macro's calls of adapter.dispatch lead. #}
  {% for id in found.calls %}
    {% do calls.append(id.split('.')[1:3]) %}
  {% endfor %}
  {{ return({'id': found.id, 'essence': essence, 'calls': calls}) }}
{% endmacro %}


{# Each `name(` or `package.name(` inside Jinja's delimiters, as (package, name). #}
{% macro _calls_in(essence) %}
  {% set jinja = modules.re.findall('(?s)\\{ ?[{%].*?[%}] ?\\}', essence) | join(' ') %}
  {{ return(modules.re.findall('(?:(\\w+) ?\\. ?)?(\\w+) ?\\(', jinja) | unique | list) }}
{% endmacro %}


{# Code as its words and signs, one space apart, without comments or calls of config. Quoted text stays as it is. #}
{% macro _essence(code) %}
  {% set re = modules.re %}
  {% set quoted = '"""(?:.*?)"""|"[^"]*"|\'[^\']*\'' %}
  {% set config = '\\{[{%]\\s*(?:do\\s+)?config\\s*\\((?:\\\\.|' ~ quoted ~ '|[^\'"\\\\])*?\\)\\s*[%}]\\}' %}
  {% set comments = '--[^\\n]*|/\\*.*?\\*/' %}
  {% set plain = re.sub('(?s)\\{#.*?#\\}|(\\{[{%])[-+]|-([%}]\\})', '\\1\\2', code) %}
  {% set tokens = re.findall('(?s)' ~ config ~ '|' ~ comments ~ '|(' ~ quoted ~ '|\\w+|\\S)', plain) %}
  {{ return(tokens | select | join(' ')) }}
{% endmacro %}


{% macro _has_hooks(node) %}
  {{ return(true if node.config.get('pre-hook') or node.config.get('post-hook') else false) }}
{% endmacro %}
