{#
  Why a load looks like a broken delivery, or none. `stored` counts the live rows that the result stands for, less those
  that a followed change accounts for, and `lost` how many of them would go.
#}
{% macro _guard_objection(spec, window, batch_size, stored, lost, expired=none) %}
  {% set limit = spec.settings.max_delete_ratio %}
  {% if not spec.pattern.guard or spec.vars.allow_deletes or limit == 1 or not stored or window.vouched is true %}
    {{ return(none) }}
  {% endif %}
  {% set place = 'the table' if window.kind == 'everything' else 'the window (' ~ idem._window_text(window) ~ ')' %}
  {% if batch_size == 0 %}
    {{ return('the result is empty, while ' ~ place ~ ' holds ' ~ stored ~ ' rows.') }}
  {% elif expired %}
    {{ return(expired) }}
  {% elif stored >= 100 and lost / stored > limit %}
    {{ return(
      lost ~ ' of the ' ~ stored ~ ' live rows in ' ~ place ~ ' would go (' ~ (100 * lost / stored) | round | int
      ~ '%), which is over max_delete_ratio (' ~ limit ~ ').'
    ) }}
  {% endif %}
  {{ return(none) }}
{% endmacro %}


{% macro _objection_to_changes(spec, stored, window, batch, changes) %}
  {% if not spec.pattern.guard %}
    {{ return(none) }}
  {% endif %}
  {% if window.kind == 'keys' %}
    {{ return(idem._objection_to_part(spec, stored, window, changes.counts)) }}
  {% endif %}
  {% set stored = changes.facts.get('unfollowed', changes.facts.live_rows) %}
  {% set lost = changes.counts.deleted if spec.pattern.guard == 'missing keys' else stored - batch.unfollowed %}
  {% set expired = idem._expired_days(window, batch, changes) if window.asked and changes.counts.deleted else none %}
  {{ return(idem._guard_objection(spec, window, batch.size, stored, lost, expired)) }}
{% endmacro %}


{# Some keys may well lose all their rows, so a part is judged as the rebuild that it stands for would be. #}
{% macro _objection_to_part(spec, stored, window, counts) %}
  {% set lost = counts.deleted - counts.inserted %}
  {% set rows = idem._stored_row_count(spec, stored.table) if lost > 0 and window.vouched is not true else 0 %}
  {{ return(idem._guard_objection(spec, idem._window('everything'), rows - lost, rows, lost)) }}
{% endmacro %}


{# The objection to days that lose rows, lie before the result's first, and are in the window only on request. #}
{% macro _expired_days(window, batch, changes) %}
  {% set first, last = window.asked[0], [window.asked[1], (batch.first_day or idem._last_day()) - 1] | min %}
  {% set elsewhere = idem._merged([[0, first - 1], [last + 1, idem._last_day()]] + idem._vouched_days(window)) %}
  {% set expired = idem._without(idem._ranges_of(changes.facts.old_days), elsewhere) %}
  {{ return(
    'the result starts on ' ~ (idem._date_text(batch.first_day) if batch.first_day else 'no day at all')
    ~ ', so reaching further back would erase the stored days ' ~ idem._days_text(expired) | truncate(120)
    ~ '. The source has probably expired them: start the repair later.' if expired else none
  ) }}
{% endmacro %}


{#
  Refuses the load if the guard objects, except in a dry run, which reports the objection. Given `key` and the table of
  `changes`, the error names some of the missing keys.
#}
{% macro _enforce_guard(spec, objection, key=[], changes=none) %}
  {% if objection and not spec.is_dry %}
    {% do idem._refuse(
      spec, objection, 'Check the source. If the rows should go, ' ~ idem._allow_deletes_hint() ~ '.',
      "select concat('missing: ', " ~ idem._shown(spec.engine, key) ~ ') from ' ~ changes
      ~ " where _idem_outcome in ('delete', 'flag') order by 1" if key and changes
    ) %}
  {% endif %}
{% endmacro %}


{% macro _warn_of_spared_rows(spec, window, batch, changes, filters_itself) %}
  {% if changes.facts.get('spared') %}
    {% set days = idem._days_text(idem._ranges_of(changes.facts.spared_days)) | replace(',', ', ') %}
    {% do idem._warn(
      spec, 'kept ' ~ changes.facts.spared ~ ' stored rows of ' ~ (days | truncate(200) or 'no day')
      ~ ', which lie before the earliest row of the result. '
      ~ ("The model's own filter may have skipped them: use idem.window(column) instead. " if filters_itself
         else 'The source has probably expired them. ')
      ~ 'If they should go, ' ~ idem._allow_deletes_hint() ~ ', with a lookback_days that reaches them.'
    ) %}
  {% endif %}
{% endmacro %}
