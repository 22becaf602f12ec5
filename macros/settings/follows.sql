{#
  Each entry becomes {model, source, by, pad_days, onward, trust, is_bare}. For a source, `model` is its table's name.
  `by` maps upstream columns to the model's own.
  An entry is bare if it does not mention `by`. An empty `by` says on purpose that a change means everything.
#}
{% macro _read_follows(value, name, problems) %}
  {% set entries = [] %}
  {% for each in idem._as_list(value) %}
    {% set given = each if each is mapping else {'model': each} %}
    {% set known = ['model', 'source', 'by', 'pad_days', 'onward', 'trust'] %}
    {% for key in given if key not in known %}
      {% do problems.append(
        name ~ ' has the unknown key ' ~ key ~ '.'
        ~ idem._suggestion(key, known, ' It takes ' ~ known | join(', ') ~ '.')
      ) %}
    {% endfor %}
    {% set source = idem._read_source(given.source, name ~ '.source', problems) if 'source' in given else none %}
    {% set entry = {
      'source': source,
      'model': (source or [none])[-1] if 'source' in given
        else idem._read_name(given.get('model'), name ~ ('.model' if each is mapping else ''), problems),
      'by': idem._read_by(given.get('by') or [], name ~ '.by', problems),
      'pad_days': idem._read_days(given.get('pad_days', 0), name ~ '.pad_days', problems) or 0,
      'onward': idem._read_switch(given.get('onward', false), name ~ '.onward', problems),
      'trust': idem._read_switch(given.get('trust', false), name ~ '.trust', problems),
      'is_bare': given.get('by') is none,
    } %}
    {% do entries.append(entry) if entry.model and entry not in entries %}
  {% endfor %}
  {{ return(entries) }}
{% endmacro %}


{% macro _read_by(value, name, problems) %}
  {% set by = {} %}
  {% for each in idem._as_list(value) %}
    {% for upstream, own in (each.items() if each is mapping else [(each, each)]) %}
      {% set pair = [idem._read_name(upstream, name, problems), idem._read_name(own, name, problems)] %}
      {% do by.update([pair]) if none not in pair %}
    {% endfor %}
  {% endfor %}
  {{ return(by) }}
{% endmacro %}


{% macro _read_source(value, name, problems) %}
  {% set names = idem._as_list(value) %}
  {% if names | length != 2 or names | reject('string') | list %}
    {% do problems.append(name ~ ' is "' ~ value ~ "\". Give the source and its table, as in ['shop', 'orders'].") %}
    {{ return(none) }}
  {% endif %}
  {{ return(names | list) }}
{% endmacro %}
