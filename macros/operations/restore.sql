{# A load like any other, whose result is the table's own past, and whose log entry takes over that version's state. #}
{% macro restore(model=none, version=none, timestamp=none) %}
  {% set spec = idem._spec_by_name(model, 'restore') %}
  {% set engine, stored = spec.engine, idem._existing_table(spec, 'restore') %}
  {% set past = idem._find_past(spec, 'restore', version, timestamp) %}
  {% set label = 'version ' ~ past.entry.version if version is not none else 'its rows as of ' ~ timestamp %}
  {% if not past.entry %}
    {% do idem._stop('restore', 'idem had not loaded ' ~ spec.name ~ ' by then. Read those rows with idem.as_of.') %}
  {% elif past.entry.action == 'trial' %}
    {% do idem._stop('restore', 'that version of ' ~ spec.name ~ ' was made by --empty or --sample. Choose another.') %}
  {% endif %}

  {% do engine.begin(spec, []) %}
  {% do engine.set_session(spec) %}
  {% set plan = idem._plan_restore(spec, stored, past) %}
  {% set touched = idem._touched(none) if idem._was_written_unlogged(spec, stored)
    else idem._touched_by_reload(spec, stored.table, plan.shape, plan.rows) %}
  {% set facts = idem._restore_facts(spec, stored, plan, touched, label, is_exact=version is not none) %}
  {% if spec.is_dry %}
    {% do engine.discard_staging(spec) %}
    {{ return(print('Would restore ' ~ spec.name ~ ' to ' ~ label ~ ': ' ~ idem._counts_text(facts.counts) ~ '.')) }}
  {% endif %}

  {% set record = idem._record_changed_rows(spec, stored.version, plan.shape, touched, facts.counts.inserted) %}
  {% do facts.state.update(recorded=record.recorded) %}
  {% set sides = idem._restored_side_tables(spec, stored, past) + [record.write] | select | list %}
  {% do engine.write(spec, stored, dict(plan, sides=sides, entry=idem._log_entry(spec, stored.version, facts))) %}
  {% do engine.finish(spec, stored, none) %}
  {% do print(
    'Restored ' ~ spec.name ~ ' to ' ~ label ~ ', as version ' ~ stored.version ~ ': ' ~ facts.counts.inserted
    ~ ' rows.'
  ) %}
{% endmacro %}


{% macro _plan_restore(spec, stored, past) %}
  {% set table, window = stored.table, idem._window('everything') %}
  {% set filter = ' where ' ~ idem._every_row(table.partition) if table.partition else '' %}
  {% set query = idem._marked('select * from ' ~ spec.target ~ ' ' ~ past.moment ~ filter) %}
  {% set query = idem._without_erased(spec, stored.erasures, query) if stored.erasures else query %}
  {% set result = spec.engine.hold(spec, spec.engine.stage(spec, stored, window, query, false), true) %}
  {% set columns = idem._plan_columns(spec, table, result, 'follow') %}
  {% set shape = idem._with_roles(spec, columns, idem._followers_needs(spec)) %}
  {% set rows -%}
    select
      {%- for column in shape.columns %} {{ column.incoming }} as {{ column.quoted }}{{ ',' if not loop.last }}
      {%- endfor %}
    from {{ result.source }}
  {%- endset %}
  {% set shape = dict(shape, **idem._identify_by_key(spec, stored, shape)) %}
  {{ return(idem._write_plan('swap', shape, window, result, rows=rows, restores=past)) }}
{% endmacro %}


{% macro _restore_facts(spec, stored, plan, touched, label, is_exact) %}
  {% set engine, entry, time = spec.engine, plan.restores.entry, plan.shape.time %}
  {% set found = idem._facts(spec, [
    'select count(*) as restored, ' ~ engine.zone() ~ ' as zone from (' ~ plan.rows ~ ') as _idem_restored'
  ]) %}
  {% set old_rows = idem._stored_row_count(spec, stored.table) %}
  {# A timestamp may fall between a load's start and its commit, so what that load saw upstream is then in doubt. #}
  {{ return({
    'action': 'restore', 'window': label,
    'counts': {'inserted': found.restored, 'updated': 0, 'deleted': old_rows, 'ignored': 0},
    'changed_days': 'all' if touched.days is none else idem._days_text(touched.days),
    'table_mark': engine.string(entry.table_mark) if entry.table_mark is not none else none,
    'state': dict(
      entry.state, seen=entry.state.seen if is_exact else {}, changed_undated=touched.undated,
      layout=spec.settings.layout, columns=idem._signature(plan.shape.columns), table_rows=found.restored,
      event_time=time.name | lower if time else none, zone=found.zone if time and time.family == 'instant' else none,
      engine=engine.remembers(spec, stored, plan), lateness=none, backfill_id=none, outside=0,
      has_erasures=stored.erasures is not none,
    ),
  }) }}
{% endmacro %}


{# One statement cannot read a table at two times on BigQuery, so each side table's old rows are copied out first. #}
{% macro _restored_side_tables(spec, stored, past) %}
  {% set engine, writes = spec.engine, [] %}
  {% set then = past.entry.state.side_tables %}
  {% for suffix in (then + stored.state.get('side_tables', []) + spec.pattern.side_tables | list) | unique %}
    {% set relation = idem._side_relation(spec, suffix) %}
    {% set held = engine.describe(spec, relation).columns if engine.table_exists(spec, relation) else [] %}
    {% set copy = none %}
    {% if suffix in then %}
      {% set old_rows = 'select * from ' ~ relation ~ ' ' ~ engine.side_moment(spec, relation, past) %}
      {% set old_rows = idem._unerased_rows(engine, stored.erasures, old_rows, engine.query_columns(spec, old_rows))
        if stored.erasures else old_rows %}
      {% set copy = engine.scratch_table(spec, suffix | replace('_', ''), old_rows) %}
      {% do idem._query(spec, [copy.create], fetch=false) %}
    {% endif %}
    {% set columns = engine.describe(spec, copy.relation).columns if copy else held %}
    {% set is_alike = idem._signature(columns) == idem._signature(held) %}
    {% set rows = 'select * from ' ~ relation if held and is_alike else none %}
    {% do writes.append(idem._side_write({
      'relation': relation, 'columns': columns, 'exists': held | length > 0, 'held': held, 'rows': rows,
      'made_of': none if is_alike else idem._no_rows(columns),
    }, removed=rows, added='select * from ' ~ copy.relation if copy else none)) %}
  {% endfor %}
  {{ return(writes | select | list) }}
{% endmacro %}
