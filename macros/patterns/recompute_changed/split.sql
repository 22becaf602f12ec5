{#
A query that no key confines is split by the analyser (docs/advise.md). Its inner parts are kept in side tables and
brought up to date like any model. Its finish is then run over them, and replaces the table's rows.
The log's `state.split` has:
  recipe          a digest of the model's recipe and the split's SQL
  parts           for each side table, what parts.sql knows of it
  is_compared     the finish gave the plain query's rows at a time when the parts had some
  names           of the plain query's columns, which the finish's take
  plain, dear_runs   see split_cost.sql
  declined        why the model is not split after all, or none. It then has no parts, but `version` and `is_final`
#}

{# Returns {memory, window, parents, sides}. Without a window, the plain query must be used. #}
{% macro _split_reading(spec, stored, seen, proof, model_sql) %}
  {% set split = proof.split %}
  {% if not split or idem._cannot_split(spec, stored, split) %}
    {{ return({'memory': none}) }}
  {% endif %}
  {% set texts = [split.finish, split.parts | map(attribute='sql') | list] %}
  {% set recipe = local_md5(idem._recipe(spec, proof) ~ texts)[:16] %}
  {% set earlier = stored.in_scope.state.get('split') if stored.in_scope and not stored.starts_over else none %}
  {% set earlier = idem._after_dear_runs(spec, stored, split, earlier) if earlier and earlier.recipe == recipe
    else none %}
  {% if earlier and earlier.declined and idem._stays_declined(spec, stored, split, earlier) %}
    {{ return({'memory': earlier}) }}
  {% endif %}
  {% set is_new = not (earlier and earlier.parts) %}
  {% set sizes = idem._parent_sizes(spec, split) if is_new else {} %}
  {% set memory = idem._new_split(spec, stored, split, recipe, sizes) if is_new else earlier %}
  {% if not memory or memory.declined %}
    {{ return({'memory': memory}) }}
  {% endif %}

  {% set doubt = idem._doubt_of_table(spec, stored, idem._recipe(spec, proof))
    or ('its query is split from now on' if is_new else none) %}
  {% set since = spec.session.sent | length %}
  {% set parents = idem._ask_parents(spec, idem._parents_of_split(spec, split, memory), {} if doubt else seen) %}
  {% if parents.values() | selectattr('is_unwatched') | list %}
    {{ return({'memory': none}) }}
  {% endif %}
  {% set run = {
    'split': split, 'memory': memory, 'parents': parents, 'doubt': doubt, 'model_sql': model_sql,
    'largest': sizes.values() | max if sizes else none, 'looking': idem._seconds_hashing(spec, parents, since),
  } %}
  {{ return(dict(idem._run_split(spec, stored, run), parents=parents)) }}
{% endmacro %}


{# Each parent that the query reads, with the `columns` and `key_columns` that any part or the finish needs. #}
{% macro _parents_of_split(spec, split, memory) %}
  {% set parents = [] %}
  {% for parent in idem._parents(spec.node) %}
    {% set id, needs = parent.node.unique_id, [] %}
    {% for part, kept in zip(split.parts, memory.parts) if id in part.ways[kept.way].parents %}
      {% do needs.append(part.ways[kept.way].parents[id]) %}
    {% endfor %}
    {% do parents.append(dict(
      parent, key_columns=needs | sum(attribute='key_columns', start=[]) | unique | list,
      columns=needs | sum(attribute='columns', start=split.columns.get(id, [])) | unique | list,
    )) if needs or id in split.columns %}
  {% endfor %}
  {{ return(parents) }}
{% endmacro %}


{% macro _run_split(spec, stored, run) %}
  {% set split, parents = run.split, run.parents.values() %}
  {% set has_news = parents | selectattr('has_moved') | list or parents | selectattr('doubt') | list %}
  {% if not (run.doubt or has_news or split.reads_clock) %}
    {{ return({'memory': run.memory, 'window': idem._idle_window(), 'sides': []}) }}
  {% endif %}
  {% set is_new = run.largest is not none %}
  {% set obstacle = idem._why_parts_would_leak(spec, parents)
    or (idem._why_engine_refuses(spec, split, run.model_sql) if is_new else none) %}
  {% set plain = idem._costed_copy(spec, 'plain', idem._marked(run.model_sql)) if is_new and not obstacle else none %}
  {% set obstacle = idem._why_split_does_not_pay(spec, run, plain.cost) if plain else obstacle %}
  {% if obstacle %}
    {{ return(idem._declined(stored, run.memory, obstacle)) }}
  {% endif %}
  {% set memory = dict(run.memory, plain=plain.cost, names=plain.columns | map(attribute='name') | list) if plain
    else run.memory %}

  {% set parts = [] %}
  {% for part, kept in zip(split.parts, memory.parts) %}
    {% do parts.append(idem._updated_part(spec, stored, run, dict(part, number=loop.index), kept)) %}
  {% endfor %}
  {% set memory = dict(memory, parts=parts | map(attribute='kept') | list) %}
  {% set read = parents | selectattr('node.unique_id', 'in', split.finish_reads) | list %}
  {% set is_reached = parts | selectattr('write') | list or read | selectattr('found') | list
    or read | selectattr('doubt') | list %}
  {% if not (is_reached or split.reads_clock) %}
    {{ return({'memory': memory, 'window': idem._unreached_window(stored), 'sides': []}) }}
  {% endif %}
  {{ return(idem._finished_split(spec, stored, dict(run, memory=memory), parts, plain)) }}
{% endmacro %}


{# `plain` is the plain query's result, if that has been run. #}
{% macro _finished_split(spec, stored, run, parts, plain) %}
  {% set finish = idem._costed_copy(spec, 'finish', idem._finish_query(spec, run.split, parts)) %}
  {% set unpaid = idem._why_split_does_not_pay(spec, run, plain.cost, finish.cost, parts) if plain else none %}
  {% if unpaid %}
    {{ return(idem._declined(stored, run.memory, unpaid)) }}
  {% endif %}
  {% set has_rows = parts | selectattr('kept.size') | list | length > 0 %}
  {% set compares = plain or (has_rows and not run.memory.is_compared) %}
  {% set rows = idem._renamed(spec, finish, run.memory.names) %}
  {% set difference = idem._difference(
    spec, plain or idem._costed_copy(spec, 'plain', idem._marked(run.model_sql)), rows, finish.columns
  ) if compares else none %}
  {% if difference %}
    {{ return(idem._declined(stored, run.memory, difference, is_final=true)) }}
  {% endif %}

  {% set rebuilt = parts | map(attribute='why_whole') | select | first
    or ('its split was compared with the plain query' if compares else none) %}
  {% set texts = parts | map(attribute='text') | select | unique | list %}
  {% set window = idem._window(
    'everything', query=rows, extent='everything' if rebuilt else 'part',
    reason=rebuilt or 'only ' ~ (texts | join('; ') ~ ', and ' if texts else '') ~ 'the finish of its query',
  ) %}
  {% set memory = dict(run.memory, is_compared=run.memory.is_compared or has_rows) %}
  {{ return({
    'memory': memory if compares or run.doubt else idem._with_cost_of_run(spec, memory), 'window': window,
    'sides': parts | map(attribute='write') | select | list,
  }) }}
{% endmacro %}


{# The analyser puts names in lower case, and makes up those that the query lacks. #}
{% macro _renamed(spec, copy, names) -%}
  select {% for column, name in zip(copy.columns, names) -%}
    _idem_finish.{{ column.quoted }} as {{ spec.engine.quote(name) }}{{ ', ' if not loop.last }}
  {%- endfor %} from {{ copy.relation }} as _idem_finish
{%- endmacro %}


{% macro _declined(stored, memory, why, is_final=false) %}
  {{ return({'memory': {
    'recipe': memory.recipe, 'parts': [], 'declined': why, 'version': stored.version, 'is_final': is_final,
  }}) }}
{% endmacro %}


{% macro _costed_copy(spec, purpose, query) %}
  {% set copy = spec.engine.scratch_table(spec, purpose, '(' ~ query ~ ')') %}
  {% do idem._query(spec, [copy.create], fetch=false) %}
  {% set cost = idem._cost_of(spec.session.sent[-1:]) %}
  {{ return({'relation': copy.relation, 'cost': cost, 'columns': spec.engine.describe(spec, copy.relation).columns}) }}
{% endmacro %}
