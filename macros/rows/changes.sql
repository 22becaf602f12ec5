{#
  Compares the batch with the table once, into a small table of changes (sql/outcomes.sql), and sums that up:
    relation   the table of changes, or none if there can be none
    counts     inserted, updated, deleted and ignored; `has_changed` if any of the first three
    facts      all that `_change_totals`, the pattern's `probes` and the engine's `change_probes` asked
#}
{% macro _find_changes(spec, stored, window, shape, batch, sides) %}
  {% if not batch.size and not spec.pattern.mirrors %}
    {{ return(idem._changes(none, {})) }}
  {% endif %}
  {% set engine, pattern = spec.engine, spec.pattern %}
  {% set is_plain = idem._is_same_macro(pattern.changes, idem._compared_rows) %}
  {% set rows = engine.compared_rows(spec, stored, window, shape, dict(batch, takes_all_differ=is_plain)) %}
  {# A long list of keys takes time to plan, each time it is repeated. #}
  {% set window = idem._window('everything') if rows.get('is_just_the_window') else window %}
  {% set may_undo = pattern.applies_all and idem._has_gaps(window) %}
  {% set arriving = idem._without_superseded(spec, window, shape, rows.batch, rows.stored) if may_undo
    else rows.batch %}
  {% set known = {'rows': rows.stored, 'sides': sides, 'all_differ': rows.get('all_differ')} %}
  {% set query = pattern.changes(spec, stored, window, shape, dict(batch, sql=arriving), known) %}
  {% set changes = engine.scratch_table(spec, 'changes', query) %}
  {% set queries = [
    idem._change_totals(spec, window, shape, changes.relation),
    idem._stored_totals(spec, window, shape, rows.in_window) if pattern.mirrors,
    idem._surplus_rows(engine, shape.row_key, idem._acting(changes.relation), 'repeated_keys') if shape.is_unique,
    'select ' ~ batch.size ~ ' - count(*) as superseded from (' ~ arriving ~ ') as _idem_batch' if may_undo,
  ] | select | list %}
  {% do queries.extend(pattern.probes(spec, shape, changes.relation) if pattern.probes else []) %}
  {% do queries.extend(engine.change_probes(spec, stored, shape, changes.relation)) %}
  {% set facts = idem._facts(spec, queries, first=[changes.create]) %}
  {% do idem._check_outcomes(spec, shape, changes.relation, facts) %}
  {{ return(idem._changes(changes.relation, dict(facts, ignored=facts.ignored + facts.get('superseded', 0)))) }}
{% endmacro %}


{% macro _changes(relation, facts) %}
  {% set counts = {} %}
  {% for name in ['inserted', 'updated', 'deleted', 'ignored'] %}
    {% do counts.update({name: facts.get(name, 0)}) %}
  {% endfor %}
  {% set has_changed = counts.inserted + counts.updated + counts.deleted > 0 %}
  {{ return({'relation': relation, 'counts': counts, 'has_changed': has_changed, 'facts': facts}) }}
{% endmacro %}


{% macro _acting(changes) -%}
  select * from {{ changes }} where _idem_outcome != 'note'
{%- endmacro %}


{% macro _check_outcomes(spec, shape, changes, facts) %}
  {% if facts.unknown_outcome %}
    {% do spec.engine.discard_staging(spec) %}
    {% do idem._fault(
      spec.pattern.name ~ ' gave a row the outcome "' ~ facts.unknown_outcome ~ '", which is unknown.'
    ) %}
  {% endif %}
  {% do idem._refuse_ties(spec, shape, changes ~ " where _idem_outcome = 'tie'") if facts.ties %}
{% endmacro %}


{# `changes` is a table, or a query in parentheses. #}
{% macro _change_totals(spec, window, shape, changes) -%}
  {%- set engine, time, mark = spec.engine, shape.time, shape.mark -%}
  {%- set arriving, leaving = idem._outcomes('arriving'), idem._outcomes('leaving') -%}
  select
    count(case when _idem_outcome = 'insert' then 1 end) as inserted,
    count(case when _idem_outcome = 'update' then 1 end) as updated,
    count(case when _idem_outcome in ('delete', 'flag') then 1 end) as deleted,
    count(case when _idem_outcome = 'flag' then 1 end) as flagged,
    count(case when _idem_outcome = 'ignore' then 1 end) as ignored,
    count(case when _idem_outcome = 'note' then 1 end) as noted,
    max(case when not {{ idem._outcomes('known') }} then _idem_outcome end) as unknown_outcome,
    count(case when _idem_outcome = 'tie' then 1 end) as ties
    {%- if shape.is_unique %},
    {{ idem._count_where(idem._any_null(shape.row_key)) }} as null_keys
    {%- endif %}
    {%- if time %}{% set old = idem._old(shape, time) %},
    {{ idem._listed(engine.day_number(time.quoted), arriving) }} as new_days,
    {{ idem._listed(engine.day_number(old), leaving) }} as old_days,
    count(case when {{ arriving }} and {{ time.quoted }} is null or {{ leaving }} and {{ old }} is null then 1 end)
      as undated
    {%- endif %}
    {%- if mark %}{% set old = idem._old(shape, mark) %},
    {{ idem._greatest_where(engine, mark, arriving ~ ' and ' ~ idem._has_passed(engine, mark, spec.mark_clock)) }}
      as arrived,
    {{ idem._greatest_where(engine, mark, arriving) }} as arrived_any,
    {{ idem._greatest_where(engine, mark, leaving, old) }} as greatest_left
    {%- endif %}
    {%- if shape.key and spec.pattern.mirrors and idem._has_gaps(window) %}{% set old = idem._old(shape, mark) %},
    {{ idem._listed(engine.day_number(old), leaving ~ ' and ' ~ old ~ ' > ' ~ mark.quoted) }} as moved_days
    {%- endif %}
    {%- if idem._is_time(mark) and mark != time %},
    {{ idem._listed(engine.day_number(mark.quoted), arriving) }} as new_mark_days
    {%- endif %}
  from {{ changes }} as _idem_changes
{%- endmacro %}


{# How many live rows the result stands for, how many of those the guard watches, and which are spared. #}
{% macro _stored_totals(spec, window, shape, rows) -%}
  {%- set engine, mark = spec.engine, shape.mark -%}
  {%- set covered = '(' ~ idem._is_covered(engine, window, mark) ~ ')' if window.spares else 'true' -%}
  select
    {{ idem._count_where(covered) }} as live_rows
    {%- if mark and window.vouched is sequence %},
    {{ idem._count_where(covered ~ ' and ' ~ idem._is_unfollowed(window, mark)) }} as unfollowed
    {%- endif %}
    {%- if window.spares %},
    {{ idem._count_where('not ' ~ covered) }} as spared,
    {{ idem._listed(engine.day_number(mark.quoted), 'not ' ~ covered) }} as spared_days
    {%- endif %}
  from ({{ rows }}) as _idem_stored
  where {{ idem._in_window(engine, window, mark) }}
    {{- ' and ' ~ spec.pattern.is_live(spec, shape) if spec.pattern.is_live }}
{%- endmacro %}


{# Whether the changes would leave a keyless window with another number of rows than the result has. #}
{% macro _is_miscounted(spec, shape, batch, changes) %}
  {% if shape.key or not spec.pattern.mirrors %}
    {{ return(false) }}
  {% endif %}
  {{ return(changes.facts.live_rows + changes.counts.inserted - changes.counts.deleted != batch.size) }}
{% endmacro %}
