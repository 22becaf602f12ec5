{# The rows go and their hashes are listed in one load. What follows it depends only on what it finds. #}
{% macro _erase_from_model(request, plan) %}
  {% set spec, stored = plan.spec, plan.stored %}
  {% set listing = idem._listing_write(request, plan) if plan.is_loaded else none %}
  {% set pruned = plan.pruned | selectattr('size') | list %}
  {% set has_erasures = true if listing or plan.erasures else false %}
  {% if plan.found.size or listing or pruned or (plan.is_loaded and has_erasures and not stored.erasures) %}
    {% do spec.engine.begin(spec, []) %}
    {% set sides = [listing] if listing else [] %}
    {% for side in pruned %}
      {% do sides.append(idem._pruning_write(request, plan, side)) %}
    {% endfor %}
    {% do idem._log_erasure(request, plan, sides, has_erasures) %}
  {% endif %}
  {% do idem._rewrite_entries(spec, idem._entries_with_values(request, plan)) if plan.marks %}
  {% for relation in plan.refusals %}
    {% do idem._erase_refusal(spec, relation) %}
  {% endfor %}
  {% for relation in plan.dropped %}
    {% do spec.engine.write_apart(spec, relation, none) %}
  {% endfor %}
  {# Rows that an earlier load deleted may still lie in the files, so this is done whatever was found. #}
  {% if plan.is_covered or plan.pruned %}
    {% do spec.engine.purge(spec, [spec.target, spec.log] + plan.pruned | map(attribute='relation') | list) %}
  {% endif %}
{% endmacro %}


{# What the model's list must have for this request, as [column_name, is_returned, hashes]. #}
{% macro _wanted_hashes(request, subject) %}
  {% set wanted, hidden = [], {} %}
  {% for column in subject.held if idem._is_hashable(column) %}
    {% do wanted.append([column.name | lower, true, idem._hashes(request, subject.salt, column)]) %}
  {% endfor %}
  {% set follows = subject.spec.pattern.window or subject.spec.settings.follows %}
  {% for column in subject.hidden if follows and idem._is_hashable(column) %}
    {% do hidden.update(idem._hashes(request, subject.salt, column)) %}
  {% endfor %}
  {{ return(wanted + ([[request.column | lower, false, hidden]] if hidden else [])) }}
{% endmacro %}


{% macro _erasure_list(subject) %}
  {% set spec = subject.spec %}
  {% set relation = idem._side_relation(spec, 'erased') %}
  {% set exists = spec.engine.table_exists(spec, relation) %}
  {{ return({
    'relation': relation, 'columns': idem._erasure_columns(spec.engine), 'exists': exists, 'made_of': none,
    'rows': 'select * from ' ~ relation if exists else none,
  }) }}
{% endmacro %}


{# The write that adds the hashes which the list lacks, or none. #}
{% macro _listing_write(request, plan) %}
  {% set engine, side, queries = plan.spec.engine, idem._erasure_list(plan), [] %}
  {% for name, is_returned, hashes in idem._wanted_hashes(request, plan) %}
    {% set of_column = 'column_name = ' ~ engine.string(name) ~ ' and is_returned = ' ~ is_returned | lower %}
    {% set listed = 'select value_hash from ' ~ side.relation ~ ' where ' ~ of_column
      ~ " and value_hash in ('" ~ hashes | join("', '") ~ "')" %}
    {% for row in (idem._query(plan.spec, [listed]) if side.exists else []) %}
      {% do hashes.pop(row[0], none) %}
    {% endfor %}
    {% do queries.append(
      'select ' ~ engine.string(name) ~ ', ' ~ is_returned | lower ~ ', ' ~ engine.string(plan.salt)
      ~ ', _idem_item from ' ~ engine.values_list(("'" ~ hashes | join("' '") ~ "'").split(' '))
    ) if hashes %}
  {% endfor %}
  {{ return(idem._side_write(side, added=queries | join('\n  union all ')) if queries else none) }}
{% endmacro %}


{#
A load of no rows in place of the person's. It records no changed rows, which would be the person's, so a follower by
key recomputes everything once. Its entry takes over the last load's state.
#}
{% macro _log_erasure(request, plan, sides, has_erasures) %}
  {% set spec, stored, found, columns = plan.spec, plan.stored, plan.found, [] %}
  {% for column in stored.table.columns %}
    {% do columns.append(dict(column, origin='model', stored='_idem_target.' ~ column.quoted, is_new=false)) %}
  {% endfor %}
  {% set shape = idem._with_roles(spec, idem._shape_of(columns, {}, [], [], []), none) %}
  {# An account that reads a tagged column masked finds no rows. Only a DELETE that names the column is refused. #}
  {% set kind = 'swap' if found.size or (stored.table.get('tagged') and not request.forget) else 'entry' %}
  {% set write = idem._write_plan(
    kind, dict(shape, **idem._identify_by_key(spec, stored, shape)),
    idem._window('everything'), none, sides=sides, rows=idem._no_rows(columns), only=plan.goes,
    only_deletes=true,
  ) %}
  {% set entry = idem._log_entry(spec, stored.version, idem._erasure_facts(request, plan, write, has_erasures)) %}
  {% do spec.engine.write(spec, stored, dict(write, entry=dict(entry, pattern="'" ~ stored.finished.pattern ~ "'"))) %}
  {% do spec.engine.finish(spec, stored, none) %}
{% endmacro %}


{# A table that a trial made must still be known for one. #}
{% macro _erasure_facts(request, plan, write, has_erasures) %}
  {% set spec, stored, found, state = plan.spec, plan.stored, plan.found, plan.stored.state %}
  {% set touched = idem._touched(none) if idem._was_written_unlogged(spec, stored) else found.touched %}
  {% set marked = idem._find_column(stored.table.columns, (state.progress or {}).get('column')) %}
  {% set top = stored.finished.table_mark %}
  {% set top = idem._greatest_staying(plan, marked, top) if found.size and marked and top is not none else top %}
  {% set rows = state.get('table_rows') %}
  {{ return({
    'action': 'trial' if stored.finished.action == 'trial' else 'forget' if request.forget else 'erase',
    'window': 'by ' ~ (plan.held | map(attribute='name') | join(', ') or request.column),
    'counts': {'inserted': 0, 'updated': 0, 'deleted': found.size},
    'changed_days': 'all' if touched.days is none else idem._days_text(touched.days),
    'table_mark': none if top is none else spec.engine.string(top),
    'state': dict(
      state, has_erasures=has_erasures, changed_undated=touched.undated, zone=found.zone,
      event_time=found.time.name | lower if found.time else none, recorded=none, recomputed=none, reason=none,
      table_rows=none if rows is none else rows - found.size, lateness=none, backfill_id=none, outside=0,
      engine=spec.engine.remembers(spec, stored, write),
    ),
  }) }}
{% endmacro %}
