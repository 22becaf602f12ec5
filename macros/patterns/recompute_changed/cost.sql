{#
A part costs more for each row than a rebuild does, since it must find, compare and replace the stored rows. So a
rebuild is chosen when a large share of a parent has changed, or when the log shows that a part for no larger a share
cost more than the last rebuild. Costs are bytes billed where the engine reports them, and otherwise seconds.
`size` is as `_size_of_change` gives it. Returns the reason, or none.
#}
{% macro _why_rebuild_is_cheaper(spec, stored, size) %}
  {# Small tables cost next to nothing either way, and a part tells their followers what changed. #}
  {% if not size.share or not size.is_large or spec.vars.recompute == 'part' %}
    {{ return(none) }}
  {% endif %}
  {# Keys that are too many to list are not pushed down, so most of the query runs in any case. #}
  {% if size.share > (0.25 if size.rows <= idem._most_listed_keys() else 0.05) %}
    {{ return('a rebuild is cheaper when ' ~ (100 * size.share) | round | int ~ "% of a parent's rows have changed") }}
  {% endif %}
  {% set costs = stored.in_scope.state.get('costs') or {} %}
  {% set part, everything = costs.get('part'), costs.get('everything') %}
  {# One slow run must not decide for good, so a part is tried again after twenty loads. #}
  {% set was_dearer = part and everything and part.share and part.share <= size.share * 1.1
    and stored.version - part.version <= 20
    and (part.bytes > 1.2 * everything.bytes + 10 ** 9 if everything.bytes
      else idem._seconds(part) > 1.2 * idem._seconds(everything) + 0.2) %}
  {{ return('a part of this size cost more than a rebuild last time' if was_dearer else none) }}
{% endmacro %}


{# The most `rows` that changed in any parent, the largest `share` of one, and whether any table `is_large`. #}
{% macro _size_of_change(stored, parents) %}
  {% set sizes, rows, shares = [stored.state.get('table_rows') or 0], [0], [0] %}
  {% for parent in parents %}
    {% do sizes.append(parent.size or 0) %}
    {% do rows.append(parent.found.changed if parent.found else 0) %}
    {% do shares.append([rows[-1] / [sizes[-1], 1] | max, 1] | min) %}
  {% endfor %}
  {{ return({'rows': rows | max, 'share': shares | max, 'is_large': sizes | max >= 50000}) }}
{% endmacro %}


{#
A model whose digests take longer than its query just rebuilds, and tries looking again after twenty loads. Its own
table is hashed once more after the write, too late to be timed in the log, so `looking` counts one and a half times.
Digests by key can take many times as long as the query, so their price is heeded without a trial.
#}
{% macro _why_not_look(spec, stored, recipe) %}
  {% set state = stored.in_scope.state if stored.in_scope and not stored.starts_over else {} %}
  {% set costs = state.get('costs') or {} if state.get('recipe') == recipe else {} %}
  {% set part, digests, everything = costs.get('part'), costs.get('digests'), costs.get('everything') %}
  {% if not (spec.engine.is_local and everything) or spec.vars.recompute == 'part' %}
    {{ return(none) }}
  {% endif %}
  {% set rebuild = idem._seconds(everything) - everything.looking %}
  {% set was_dearer = part and stored.version - part.version <= 20 and part.share
    and 1.5 * part.looking > rebuild + 0.1 %}
  {% set is_dearer = digests and stored.version - digests.version <= 20
    and rebuild < idem._least_rebuild(digests.seconds) %}
  {{ return(
    'looking for changes cost more than a rebuild' if was_dearer else idem._looking_is_dearer() if is_dearer else none
  ) }}
{% endmacro %}


{# The seconds that a rebuild must take for digests of this price to be kept, with room for the estimate's error. #}
{% macro _least_rebuild(price) %}
  {{ return(price - 0.5) }}
{% endmacro %}


{#
The parents' writes of digests. One that begins a side table waits to see how long the rebuild takes, unless a split has
weighed it already. Without that table, a change in its parent means everything.
#}
{% macro _digest_writes(spec, parents, looking, is_split) %}
  {% set writes = [] %}
  {% for parent in parents if parent.write %}
    {% set least = idem._least_rebuild(parent.price.by_key) %}
    {% set waits = least > 0 and not is_split and spec.vars.recompute != 'part' %}
    {% do writes.append(dict(parent.write, pays_after=looking + least) if waits else parent.write) %}
  {% endfor %}
  {{ return(writes) }}
{% endmacro %}


{% macro _seconds(cost) %}
  {{ return(cost.seconds + (cost.get('write_seconds') or 0)) }}
{% endmacro %}
