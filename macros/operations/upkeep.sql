{% macro optimize(model=none) %}
  {% set spec = idem._spec_by_name(model, 'optimize') %}
  {% do print(spec.name ~ ': ' ~ spec.engine.optimize(spec, idem._existing_table(spec, 'optimize'))) %}
{% endmacro %}


{% macro vacuum(retain_days=7, dry_run=false, force=false, whole_lake=false) %}
  {% set problems = [] %}
  {% set options = {
    'days': idem._read_days(retain_days, 'retain_days', problems),
    'dry_run': idem._read_switch(dry_run, 'dry_run', problems) or idem._read_vars(problems).plan,
    'force': idem._read_switch(force, 'force', problems),
    'whole_lake': idem._read_switch(whole_lake, 'whole_lake', problems),
  } %}
  {% if problems %}
    {% do idem._stop('vacuum', problems | join(' ')) %}
  {% elif options.days < 7 and not options.force %}
    {% do idem._stop(
      'vacuum', 'retain_days is ' ~ options.days ~ ', and under 7 days a bad load may be noticed too late to undo. '
      ~ 'Add force: true.'
    ) %}
  {% endif %}
  {% set specs = [] %}
  {% for node in idem._idem_models() %}
    {% do specs.append(idem._spec_of(node)) %}
  {% endfor %}
  {% for line in idem._clear_changed_rows(specs, options.dry_run) %}
    {% do print(line) %}
  {% endfor %}
  {% do idem._purge_below_erasures(specs) if options.days == 0 and not options.dry_run %}
  {% for place, its_specs in specs
    | groupby('target.database' if specs and specs[0].target.database else 'engine.name') %}
    {% do print(place ~ ': ' ~ its_specs[0].engine.vacuum(its_specs, options) | join('\n  ')) %}
  {% else %}
    {% do print('This project has no idem models, so there is nothing to vacuum.') %}
  {% endfor %}
{% endmacro %}


{#
Clears the changed rows that every follower has seen, which a model otherwise does only when it records more. Releases
before 0.2 recorded changed values in another table, which nothing reads now.
#}
{% macro _clear_changed_rows(specs, is_dry_run) %}
  {% set lines = [] %}
  {% for spec in specs %}
    {% set relation, earlier = idem._side_relation(spec, 'changed_rows'), idem._side_relation(spec, 'changed_keys') %}
    {% if spec.engine.table_exists(spec, earlier) %}
      {% do idem._query(spec, ['drop table ' ~ earlier], fetch=false) if not is_dry_run %}
      {% do lines.append(spec.name ~ ': ' ~ ('would drop ' if is_dry_run else 'dropped ') ~ earlier.identifier ~ '.') %}
    {% endif %}
    {% set exists = spec.engine.table_exists(spec, relation) %}
    {% set seen = idem._followers_needs(spec).seen if exists else none %}
    {% set spent = relation ~ ' where ' ~ ('true' if seen is none else '_idem_version <= ' ~ seen) %}
    {% set count = idem._count(spec, 'select distinct _idem_version from ' ~ spent) if exists else 0 %}
    {% if count %}
      {% do idem._query(spec, ['delete from ' ~ spent], fetch=false) if not is_dry_run %}
      {% do lines.append(
        spec.name ~ ': ' ~ ('would clear' if is_dry_run else 'cleared') ~ ' the changed rows of ' ~ count ~ ' loads.'
      ) %}
    {% endif %}
  {% endfor %}
  {{ return(lines) }}
{% endmacro %}


{# Models that are made from an erased one lose the person's rows in later loads, which leave them in the files. #}
{% macro _purge_below_erasures(specs) %}
  {% set erased = [] %}
  {% for spec in specs if 'erased' in idem._bookkeeping_tables(spec) %}
    {% do erased.append(spec.node.unique_id) %}
  {% endfor %}
  {% for spec in specs if erased %}
    {% set above = idem._upstream_nodes(spec.node, all_the_way=true) | map(attribute='node.unique_id') | list %}
    {% set sides = idem._bookkeeping_tables(spec) %}
    {% if ([spec.node.unique_id] + above) | select('in', erased) | list and 'log' in sides %}
      {% set relation = adapter.get_relation(spec.target.database, spec.target.schema, spec.target.identifier) %}
      {% set own = [spec.target] if relation and relation.is_table else [] %}
      {% do spec.engine.purge(spec, own + sides.values() | list) %}
    {% endif %}
  {% endfor %}
{% endmacro %}
