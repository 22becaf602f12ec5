{#
What the log remembers of a window column, and how a load moves it on. window/mark.sql has the rule.
  is_known    whether it remembers anything of this column
  mark        the mark after the last load
  found       what the mark was before it last moved, where the next overlap starts
  table_mark  the table's greatest value that had passed by `clock`, right after the last load
  has_ahead   whether rows beyond the mark were dated ahead when they came
  ran_ahead   whether the last load that brought rows brought only rows dated ahead
  may_lower   whether the last load may have removed the row that set a mistaken mark
  filled      the ranges of days that backfills have loaded while there was no mark
#}
{% macro _logged_progress(entry, column) %}
  {% set progress = {
    'is_known': false, 'mark': none, 'found': none, 'table_mark': none, 'clock': none,
    'has_ahead': false, 'ran_ahead': false, 'may_lower': false, 'filled': [],
  } %}
  {% set logged = entry.state.progress if entry and column else none %}
  {% if logged and [logged.column, logged.family] == [column.name | lower, column.family] %}
    {{ return(dict(dict(progress, **logged), is_known=true, table_mark=entry.table_mark)) }}
  {% endif %}
  {# The last load kept no mark in this column, but its clock still tells which rows were dated ahead. #}
  {% set clock = entry.state.get('clock') if entry and column and idem._is_time(column) else none %}
  {{ return(dict(progress, clock=clock, has_ahead=clock is not none)) }}
{% endmacro %}


{#
What the next load needs, as {state, table_mark}. `moves` tells of this load's rows, as text or none:
  arrived   the greatest written value that has passed; `arrived_any`, the greatest of all
  left      the greatest value that has passed among the rows that went or changed
  stays     a value that has passed and is sure to be in the table afterwards
  table     what `_scan` needs to know of the table as it will be
#}
{% macro _next_progress(spec, column, mark, window, batch, moves) %}
  {% set earlier = mark.progress %}
  {% set top = idem._greatest(column, [mark.top, moves.arrived]) %}
  {% set top_left = moves.left is not none and (moves.arrived is none or idem._is_below(column, moves.arrived, top))
    and not idem._is_below(column, moves.left, top or moves.left) %}
  {% set is_top_known = not top_left and mark.clock == spec.mark_clock %}
  {% set has_ahead = mark.has_ahead or moves.arrived != moves.arrived_any or mark.clock != spec.mark_clock %}
  {% set ran_ahead = earlier.ran_ahead if moves.arrived_any is none else moves.arrived is none %}
  {% set filled = idem._merged(earlier.filled + window.days) if window.is_backfill and mark.value is none else [] %}
  {% set counts = not window.is_backfill or (spec.vars.backfill_complete and filled | length == 1) %}

  {#
  Rows that were read but not written move the mark in two cases. A source whose new rows are all dated ahead, in two
  loads running, is a calendar: its rows were written before their day, and the mark would never move otherwise. And a
  watermark that is promised to grow in commit order has been read for good, whatever became of its events.
  #}
  {% set is_calendar = ran_ahead and earlier.ran_ahead and moves.arrived_any is not none %}
  {% set is_in_order = not (spec.settings.overlaps or idem._is_time(column)) %}
  {% set reached = [
    moves.arrived, top if not top_left and not has_ahead, batch.newest if is_calendar or is_in_order,
    mark.top_then if not (earlier.is_known or top_left) and window.kind == 'everything',
  ] %}
  {% set moved_to = idem._greatest(column, [mark.value] + (reached if counts else [])) %}
  {{ return({
    'state': {
      'column': column.name | lower, 'family': column.family, 'clock': mark.clock,
      'mark': moved_to, 'found': earlier.found if moved_to == mark.value else mark.value,
      'has_ahead': has_ahead, 'ran_ahead': ran_ahead, 'filled': [] if counts else filled,
      'may_lower': true if top_left and (spec.vars.allow_deletes or batch.size > batch.inside == 0) else false,
    },
    'table_mark': (spec.engine.string(top) if top is not none else none) if is_top_known else idem._table_mark_query(
      spec, moves.table, column, mark.clock, idem._greatest(column, [moves.arrived, moves.stays])
    ),
  }) }}
{% endmacro %}
