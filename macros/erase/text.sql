{# The plan or the receipt, for a person. `to_confirm` is what the caller adds to carry a plan out. #}
{% macro _receipt_text(receipt, to_confirm) %}
  {% set what = receipt['values'] ~ (' value' if receipt['values'] == 1 else ' values') ~ ' of ' ~ receipt.column %}
  {% set verb = {
    'erase': ['Would erase', 'Erased' if receipt.is_complete else 'Erased, but not everywhere,'],
    'forget': ['Would stop leaving out', 'Stopped leaving out'],
  }[receipt.action][1 if receipt.is_done else 0] %}
  {% set sections = [verb ~ ' ' ~ what ~ ' on the target ' ~ receipt.target
    ~ (', at ' ~ receipt.at if receipt.is_done else '') ~ '.'] %}
  {% do sections.extend((idem._forgetting_text if receipt.action == 'forget' else idem._erasing_text)(receipt)) %}
  {% do sections.append('Nothing was changed. To do this, add ' ~ to_confirm) if not receipt.is_done %}
  {{ return(sections | select | join('\n\n')) }}
{% endmacro %}


{% macro _forgetting_text(receipt) %}
  {% set lines = [['model', 'values']] %}
  {% for each in receipt.lifted %}
    {% do lines.append([each.model, each['values']]) %}
  {% endfor %}
  {{ return([
    idem._aligned(lines), 'Their rows come back when a load reads them. Older ones need a backfill or --full-refresh.',
  ] if receipt.lifted else ['No selected model leaves them out.']) }}
{% endmacro %}


{% macro _erasing_text(receipt) %}
  {% set lines, foreign, uncovered = [['table', 'by', 'rows'] + (['left'] if receipt.is_done else [])], [], {} %}
  {% for each in receipt.tables | sort(attribute='kind', reverse=true) %}
    {% do lines.append(
      [each.table, each.columns | join(', ') or {'log': 'marks and scopes', 'refusal': 'cause'}.get(each.kind, '')]
      + ['all' if each.rows is none else each.rows | string] + ([each.left | string] if receipt.is_done else [])
    ) %}
  {% endfor %}
  {% for each in receipt.not_idems %}
    {% do foreign.append(
      each.kind ~ ' ' ~ each.name ~ ' (' ~ each.columns | join(', ') ~ ')'
      ~ (', until the commands below remake it' if each.is_remade else '')
    ) %}
  {% endfor %}
  {% for each in receipt.not_covered %}
    {% do uncovered.setdefault(each.why, []).append(each.model) %}
  {% endfor %}
  {% set gaps, history, unmatched = [], receipt.history, receipt.unmatched %}
  {% for why, models in uncovered.items() %}
    {% do gaps.append(models | join(', ') ~ ': ' ~ why) %}
  {% endfor %}
  {{ return([
    idem._aligned(lines),
    'No model has a row for ' ~ unmatched[:10] | join(', ')
      ~ (' and ' ~ (unmatched | length - 10) ~ ' more' if unmatched | length > 10 else '')
      ~ '. Such a value is kept out all the same.' if unmatched,
    idem._section('Not covered:', gaps),
    idem._section("Not idem's, so left as they are:", foreign),
    idem._section('Totals and other models below take it in with:', receipt.commands),
    "--full-refresh loses any rows that the model's sources have expired. If there are such, backfill instead."
      if '--full-refresh' in receipt.commands | join,
    idem._section(history.holds, [history.command]) if history.command else history.holds,
  ]) }}
{% endmacro %}


{% macro _section(heading, lines) %}
  {{ return(([heading] + lines) | join('\n  ') if lines else none) }}
{% endmacro %}
