{# Mistakes that show without running the model's query. `other_settings` are the meta keys of all patterns. #}
{% macro _settings_problems(spec, other_settings) %}
  {% set settings, pattern = spec.settings, spec.pattern %}
  {% set problems = idem._misspelt_settings(spec.node, other_settings) %}
  {% for name in pattern.needs if not settings[name] %}
    {% do problems.append(pattern.name ~ ' needs ' ~ {
      'unique_key': 'unique_key: the column or columns that identify a row.',
      'event_time': 'event_time, or a time column in partition_by.',
      'watermark': 'meta.watermark: a column that only grows, such as an id, a time or a file name.',
      'version_by': "meta.version_by: the column or columns that order a key's events.",
    }.get(name, 'meta.' ~ name ~ ': ' ~ pattern.settings.get(name, {}).get('about', 'see the reference.'))) %}
  {% endfor %}
  {% for name, setting in dict(idem._shared_meta_settings(), **pattern.settings).items() if 'choices' in setting %}
    {% do idem._read_choice(settings[name], 'meta.' ~ name, setting.choices, problems)
      if settings[name] != setting['default'] %}
  {% endfor %}
  {% if settings.cluster_by | length > 4 %}
    {% do problems.append('cluster_by names ' ~ settings.cluster_by | length ~ ' columns, and BigQuery allows four.') %}
  {% endif %}
  {% if settings.merge_update_columns and settings.merge_exclude_columns %}
    {% do problems.append('Give merge_update_columns or merge_exclude_columns, not both.') %}
  {% endif %}
  {% for added in spec.added if added.name | lower in idem._lower_names(spec.added[:spec.added.index(added)]) %}
    {% set first = idem._find_column(spec.added, added.name) %}
    {% do problems.append('meta.' ~ first.setting ~ ' and meta.' ~ added.setting ~ ' must differ.') %}
  {% endfor %}
  {% do problems.extend(idem._ignored_columns_problems(spec) if settings.ignore_columns else []) %}
  {% do problems.extend(idem._follows_problems(spec) if settings.follows else []) %}
  {% do problems.extend(pattern.check_settings(spec) if pattern.check_settings else []) %}
  {{ return(problems + spec.engine.check_settings(spec)) }}
{% endmacro %}


{% macro _misspelt_settings(node, other_settings) %}
  {% set ours = idem._shared_meta_settings() | list + other_settings %}
  {% set dbts = ['unique_key', 'event_time', 'partition_by', 'cluster_by', 'on_schema_change'] %}
  {% set meta, written, problems = idem._meta_for_idem(node), idem._written_config(node), [] %}
  {% set way_out = ' If the key is yours, list it in meta.idem_own_names.' %}
  {% if 'lookback' in meta or 'lookback' in written or node.config.get('lookback', 1) != 1 %}
    {% do problems.append(
      "lookback is a setting of dbt's microbatch strategy. Use meta={'lookback_days': N}."
      ~ (way_out if 'lookback' in meta else '')
    ) %}
  {% endif %}
  {% for name in meta if name not in ours %}
    {% set meant = idem._slip_for(name, ours + dbts) %}
    {% if meant in ours and (meant != 'scope' or meta[name] is mapping) %}
      {% do problems.append('meta.' ~ name ~ ' is not a setting. Did you mean ' ~ meant ~ '?' ~ way_out) %}
    {% elif meant in dbts and meant not in written %}
      {% do problems.append(
        'meta.' ~ name ~ ' is not read. ' ~ meant ~ ' goes beside meta, not inside it.' ~ way_out
      ) %}
    {% endif %}
  {% endfor %}
  {% set own = idem._as_list((node.config.meta or {}).get('idem_own_names')) + idem._read_vars([]).own_names %}
  {% for name in written if name not in dbts + own + ['materialized', 'meta', 'partitions'] %}
    {% set meant = idem._slip_for(name, ours + dbts) %}
    {% if meant in ours and (meant != 'scope' or node.config.get(name) is mapping) %}
      {% do problems.append(name ~ " is not read at the top level. Use meta={'" ~ meant ~ "': ...}.") %}
    {% elif meant in dbts %}
      {% do problems.append(name ~ ' is not a setting. Did you mean ' ~ meant ~ '?') %}
    {% endif %}
  {% endfor %}
  {{ return(problems) }}
{% endmacro %}


{# The known name that `name` is a typo for, or none. Many models have the same keys, so each is looked up once. #}
{% macro _slip_for(name, known) %}
  {{ return(idem._once('slip ' ~ name, idem._near_miss, name, known, true)) }}
{% endmacro %}


{% macro _ignored_columns_problems(spec) %}
  {% set settings, problems = spec.settings, [] %}
  {% set relied_on = settings.unique_key + settings.scope | list
    + (settings.version_by if spec.pattern.relies_on_versions else []) %}
  {% if settings.window_column and (spec.pattern.mirrors or not settings.unique_key) %}
    {% do relied_on.append(settings.window_column) %}
  {% endif %}
  {% for name in settings.ignore_columns if name | lower in relied_on | map('lower') %}
    {% do problems.append(
      'meta.ignore_columns names ' ~ name ~ ', which the load relies on as its key, version or window. '
      ~ 'Take it off the list.'
    ) %}
  {% endfor %}
  {{ return(problems) }}
{% endmacro %}


{% macro _follows_problems(spec) %}
  {% set ancestors = idem._upstream_nodes(spec.node, all_the_way=true) | map(attribute='node') | list %}
  {% set problems, own = [], spec.settings.window_column %}
  {% for follow in spec.settings.follows %}
    {% set found, named = [], 'meta.follows names ' ~ follow.model %}
    {% for node in ancestors if idem._is_named_by(node, follow) %}
      {% do found.append(node) %}
    {% endfor %}
    {% set source = ancestors | selectattr('name', 'eq', follow.model) | selectattr('source_name') | first %}
    {% if not found and source %}
      {% do problems.append(
        named ~ ", which is a source. Write {'source': ['" ~ source.source_name ~ "', '" ~ source.name ~ "']}."
      ) if not spec.pattern.window %}
    {% elif not found %}
      {% set otherwise = ' Follow only what it reads through ref() or source().' %}
      {% do problems.append(
        named ~ ', which is not an ancestor of this model.'
        ~ idem._suggestion(follow.model, ancestors | map(attribute='name'), otherwise)
      ) %}
    {% elif idem._is_transparent(found[0]) %}
      {% do problems.append(
        named ~ ', which is materialized as ' ~ found[0].config.materialized ~ ' and holds no rows. Follow the tables '
        ~ 'under it.'
      ) %}
    {% endif %}
    {% if own and follow.by and own | lower not in follow.by.values() | map('lower') %}
      {% do problems.append(
        named ~ ' by ' ~ follow.by | join(', ') ~ ', but ' ~ spec.pattern.name ~ ' follows only days. '
        ~ "Map a time column to " ~ own ~ ", as in 'by': {'ordered_on': '" ~ own ~ "'}, or use recompute_changed."
      ) %}
    {% endif %}
  {% endfor %}
  {{ return(problems) }}
{% endmacro %}
