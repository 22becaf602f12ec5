{#
A split must pay for its side tables. The first build runs the plain query anyway, to compare, and notes its cost as
`plain`. The split is given up if its finish and its digests cost half of that, or if two runs in a row cost more than
that. It is tried again after twenty loads. Costs are bytes billed where the engine reports them, and otherwise seconds.
#}

{% macro _is_split_demanded(spec, split) %}
  {{ return(split.loose and (spec.vars.recompute == 'part' or spec.settings.on_recompute_all == 'fail')) }}
{% endmacro %}


{% macro _is_cost_overridden(spec, split) %}
  {{ return(spec.vars.recompute == 'part' or idem._is_split_demanded(spec, split)) }}
{% endmacro %}


{# If a key confines the largest parent well, rerunning a finish for each of its changes would only add work. #}
{% macro _is_worth_splitting(spec, stored, split, largest, size) %}
  {% set has_many_groups = (stored.state.get('table_rows') or 0) > idem._most_slices() %}
  {% set is_helped = largest in split.loose or (largest in split.coarse and not has_many_groups) %}
  {{ return(idem._is_split_demanded(spec, split) or (size >= 50000 and is_helped)) }}
{% endmacro %}


{# A join can make far more rows than it reads, so a first build stops at this many. On a cluster LIMIT is slow. #}
{% macro _most_rows_of_part(spec, run) %}
  {{ return(run.largest if spec.engine.is_local and not idem._is_cost_overridden(spec, run.split) else none) }}
{% endmacro %}


{# What a run will spend on digests. Stamps and logs cost next to nothing, whatever the size of a table. #}
{% macro _seconds_hashing(spec, parents, since) %}
  {% set is_hashed = 'digest' in parents.values() | map(attribute='seen.evidence') %}
  {% set by_key = parents.values() | sum(attribute='price.by_key') %}
  {{ return(spec.session.sent[since:] | sum(attribute='seconds') + by_key if is_hashed else 0) }}
{% endmacro %}


{# Where bytes are billed, a run reads its parts five times, and each of some twenty statements bills a minimum. #}
{% macro _why_split_does_not_pay(spec, run, plain, finish={'seconds': 0, 'bytes': 0}, parts=[]) %}
  {% if idem._is_cost_overridden(spec, run.split) %}
    {{ return(none) }}
  {% endif %}
  {{ return(
    'its inner rows outnumber its largest parent' if parts | selectattr('kept.size', 'gt', run.largest) | list
    else 'it would bill too much beside a rebuild' if plain.bytes and 5 * finish.bytes + 5 * 10 ** 8 > plain.bytes / 2
    else none if plain.bytes or run.looking + finish.seconds <= plain.seconds / 2 + 0.1
    else idem._looking_is_dearer() if run.looking > finish.seconds
    else 'its finish takes too much of its time'
  ) }}
{% endmacro %}


{% macro _looking_is_dearer() %}
  {{ return('looking for changes costs too much beside a rebuild') }}
{% endmacro %}


{% macro _with_cost_of_run(spec, memory) %}
  {% set cost, plain = idem._cost_of(spec.session.sent), memory.plain %}
  {% set is_dear = cost.bytes > plain.bytes if plain.bytes else cost.seconds > 1.2 * plain.seconds + 0.2 %}
  {{ return(dict(memory, dear_runs=memory.dear_runs + 1 if is_dear else 0)) }}
{% endmacro %}


{% macro _after_dear_runs(spec, stored, split, memory) %}
  {% set gives_up = memory.parts and memory.dear_runs >= 2 and not idem._is_cost_overridden(spec, split) %}
  {% set why = 'its last two runs cost more than a rebuild' %}
  {{ return(idem._declined(stored, memory, why).memory if gives_up else memory) }}
{% endmacro %}


{% macro _stays_declined(spec, stored, split, memory) %}
  {{ return(memory.is_final or (stored.version - memory.version <= 20 and not idem._is_cost_overridden(spec, split))) }}
{% endmacro %}


{% macro _why_all_slices(spec, window, kept) %}
  {% set most = window['keys'] | map('first') | map(attribute='size') | select | list %}
  {% set is_cheaper = most and most | max > [kept.slices / 2, 8] | max and spec.vars.recompute != 'part' %}
  {{ return('a rebuild is cheaper when most slices have changed' if is_cheaper else none) }}
{% endmacro %}
