{#
A model with a window follows the days of what meta.follows lists. This gives `_logged_news` for each entry, with:
  follow     the entry
  settings   the parent's event_time, window_grain and ignore_columns
  onward     its times from which a change holds on every later day, in lower case
  may_lag    see `_may_lag_between`
#}
{% macro _news_by_day(spec, seen) %}
  {% set news, asked = [], {} %}
  {% set ancestors = idem._upstream_nodes(spec.node, all_the_way=true) %}
  {% for follow in spec.settings.follows %}
    {% for upstream in ancestors if idem._is_named_by(upstream.node, follow) %}
      {% set node, id = upstream.node, upstream.node.unique_id %}
      {% do asked.update({id: idem._logged_news(spec, upstream, seen.get(id))}) if id not in asked %}
      {% set pattern = idem._pattern(node.config.materialized) if node.config.materialized in spec.pattern_names %}
      {% set settings = idem._read_settings(node, pattern, spec.engine, []) if pattern
        else {'event_time': node.config.get('event_time'), 'window_grain': 'day', 'ignore_columns': []} %}
      {% do news.append(dict(
        asked[id], follow=follow, settings=settings, may_lag=idem._may_lag_between(spec, id, ancestors),
        onward=idem._pattern(pattern.name, settings).onward_columns if pattern else [],
      )) %}
    {% endfor %}
  {% endfor %}
  {{ return(news) }}
{% endmacro %}


{# The news with what other evidence than logs adds. It costs a read, so it waits until the load is under way. #}
{% macro _with_evidence_by_day(spec, news, seen, calls, proof) %}
  {% set completed, is_sole_parent = [], idem._parents(spec.node) | length == 1 %}
  {% for each in news %}
    {% set id, day = each.node.unique_id, idem._day_column(spec, each, calls, is_sole_parent) %}
    {% set read = proof.parents[id].columns if proof and id in proof.parents and not proof.doubt else none %}
    {% set wanted = {
      'columns': none if read is none else (read + [day | lower if day]) | select | unique | list, 'day': day,
      'suffix': 'digests_' ~ loop.index,
    } %}
    {% set answer = idem._what_changed(spec, each, seen.get(id), wanted) %}
    {% do completed.append(dict(answer, seen=seen[id], write=none) if each.may_lag and id in seen else answer) %}
  {% endfor %}
  {{ return(completed) }}
{% endmacro %}


{# A table between the two that this invocation does not run may lack the changes, so they stay unseen for now. #}
{% macro _may_lag_between(spec, id, ancestors) %}
  {% set followed = spec.settings.follows | map(attribute='model') | list %}
  {% for node in ancestors | map(attribute='node') if node.resource_type == 'model' and node.name not in followed
      and node.unique_id not in selected_resources and not idem._is_transparent(node) %}
    {% if id in idem._upstream_nodes(node, all_the_way=true) | map(attribute='node.unique_id') %}
      {{ return(true) }}
    {% endif %}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}


{#
The model's `own` window, widened by the days on which followed models changed. `calls` are its calls of idem.window,
and `proof` is none while it is being rendered, or if there is none to be had. Returns {window, unplaced}, where
`unplaced` is the news whose changes nothing places on this model's days.
#}
{% macro _follow_by_day(spec, own, news, calls, proof=none) %}
  {% set changed = [] %}
  {% for each in news if each.changes or each.doubt or each.found %}
    {% do changed.append(each) %}
  {% endfor %}
  {% set parents = idem._parents(spec.node) | map(attribute='node.unique_id') | list if changed else [] %}
  {% set pad = (calls | map(attribute='pad') | list + [0]) | max %}
  {% set days, logged, unknown, vouchers, unplaced = [], [], [], [], [] %}
  {% for each in changed %}
    {% set column = idem._day_column(spec, each, calls, parents | length == 1) %}
    {% set is_placed = column and not each.doubt %}
    {% set by_loads = [] if not each.changes
      else idem._days_affected(spec, each, column, pad, idem._changed_days(spec, each, column)) if is_placed
      else none %}
    {% set by_others = idem._days_affected(spec, each, column, pad, idem._days_in(spec, each.found, column))
      if is_placed and each.found else [] %}
    {% do unknown.append(each) if not is_placed or none in [by_loads, by_others]
      else days.extend(by_loads + by_others) %}
    {% do logged.extend(by_loads or []) %}
    {% do vouchers.append(each) if is_placed and by_loads is none %}
    {% do unplaced.append(each) if (each.changes or each.has_moved) and each.follow.is_bare and not column %}
  {% endfor %}

  {# Only a logged load has passed a guard of its own. What a source has lost may merely have expired there. #}
  {% set days, vouched = idem._merged(days), idem._merged(logged) if changed else none %}
  {% set refuted = idem._refuted_days(spec, proof, changed) %}
  {% if unknown or refuted or not calls or (changed and own.new_from and not own.new_from.day) %}
    {# Rows may go if their own days' model changed, or if nothing is read that could have expired them unseen. #}
    {% set follows_all = unknown and proof and not proof.reads_unknown
      and not parents | reject('in', news | selectattr('newest') | map(attribute='node.unique_id') | list) | list %}
    {% set window = idem._window('everything', vouched=true if vouchers or follows_all else vouched, reason=refuted) %}
  {% elif changed and own.kind == 'days' %}
    {% set is_cut = own.until and idem._without([[own.until.day, own.until.day]], days) %}
    {% set window = dict(own, days=idem._merged(own.days + days), vouched=vouched) %}
    {% do window.update(until=none) if not is_cut %}
  {% else %}
    {% set window = dict(own, vouched=vouched) %}
  {% endif %}
  {{ return({'window': window, 'unplaced': unplaced}) }}
{% endmacro %}


{# Why the declared days are not enough, if the analyser has shown that; or none. #}
{% macro _refuted_days(spec, proof, news) %}
  {% for follow, hint in zip(spec.settings.follows, proof.hints if proof else []) %}
    {% set each = news | selectattr('follow', 'eq', follow) | first %}
    {% if hint.verdict == 'refuted' and not follow.trust and each %}
      {{ return('its days do not follow those of ' ~ follow.model ~ ': ' ~ hint.why) }}
    {% endif %}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}


{# This model's days that the changes in one upstream time column affect, or none for all. #}
{% macro _days_affected(spec, news, name, pad, changed) %}
  {% set follow = news.follow %}
  {% if not changed or (changed.has_null and follow.onward) %}
    {{ return(none) }}
  {% endif %}
  {% set upstream = idem._widened(changed.days, 0, news.settings.window_grain) %}
  {% set days = idem._widened(upstream, [follow.pad_days, pad] | max, spec.settings.window_grain) %}
  {{ return([[days[0][0], idem._last_day()]] if days and (follow.onward or name | lower in news.onward) else days) }}
{% endmacro %}


{# By unique_id, what each followed model must record: its `by` columns, and those it ignores but this model reads. #}
{% macro _reads_by_day(news, proof) %}
  {% set reads = {} %}
  {% for each in news %}
    {% set id, ignored = each.node.unique_id, each.settings.ignore_columns | map('lower') | list %}
    {% set read = proof.parents[id].columns if proof and id in proof.parents else [] %}
    {% set by = each.follow.by | map('lower') | reject('eq', each.settings.event_time | lower) | list %}
    {% do reads.setdefault(id, []).extend(by + read | select('in', ignored) | list) %}
  {% endfor %}
  {{ return(reads) }}
{% endmacro %}


{# The upstream column whose days are this model's days, or none if nothing says that there is one. #}
{% macro _day_column(spec, news, calls, is_sole_parent) %}
  {% if not news.follow.is_bare %}
    {% for upstream, own in news.follow.by.items() if own | lower == spec.settings.window_column | lower %}
      {{ return(upstream) }}
    {% endfor %}
    {{ return(none) }}
  {% endif %}
  {% set name = news.settings.event_time %}
  {% if not name or (news.settings.event_time_is_implied and not is_sole_parent) %}
    {{ return(none) }}
  {% endif %}
  {% for call in calls if idem._is_day_of(call.column, name) %}
    {{ return(name) }}
  {% endfor %}
  {{ return(name if name | lower == spec.settings.event_time | lower else none) }}
{% endmacro %}


{# Whether `expression` is the column `name`, at most qualified, cast or truncated. #}
{% macro _is_day_of(expression, name) %}
  {% set re = modules.re %}
  {% set unit = 'hour|day|week|isoweek|month|quarter|year' %}
  {% set bare = re.sub('["`]|\\b\\w+["`]?\\.', '', expression | lower) %}
  {% set column = '(?<!\\w)' ~ re.escape(name | lower) ~ '(?!\\w)' %}
  {% set harmless = '(?:\\b(?:cast|safe_cast|try_cast|as|date|datetime|timestamp|timestamptz|to_date|trunc|'
    ~ '(?:date|datetime|timestamp)_trunc|' ~ unit ~ ")\\b|[\\s(),:'])*" %}
  {{ return(re.fullmatch(harmless ~ column ~ harmless, bare) is not none) }}
{% endmacro %}


{% macro _cannot_follow_by_day(spec, news, calls) %}
  {% set name, own = news.node.name, spec.settings.window_column %}
  {% set likely = [] %}
  {% for column in spec.engine.describe(spec, news.relation).columns if idem._is_time(column) %}
    {% for call in calls if idem._is_day_of(call.column, column.name) %}
      {% do likely.append(column.name) %}
    {% endfor %}
  {% endfor %}
  {{ return(
    name ~ ' changed, and nothing says which of its days are the days of ' ~ own ~ ', so everything is recomputed. '
    ~ 'If one of its time columns gives them, follow it as ' ~ "{'model': '" ~ name ~ "', 'by': {'"
    ~ (likely[0] if likely else '<that column>') ~ "': '" ~ own ~ "'}}. "
    ~ "If none does, write 'by': [] to accept this, or use recompute_changed to follow it by key."
  ) }}
{% endmacro %}


{# The analyser's verdict on the followed days, or none if there is no analyser. A history is followed onward. #}
{% macro _proof_of_days(spec, news, calls, model_sql) %}
  {% if not idem._can_ask_of_days(spec) %}
    {{ return(none) }}
  {% endif %}
  {% set follows = [] %}
  {% for follow in spec.settings.follows %}
    {% set onward = news | selectattr('follow', 'eq', follow) | map(attribute='onward') | sum(start=[]) %}
    {% set is_onward = onward and (follow.is_bare or follow.by | map('lower') | select('in', onward) | list) %}
    {% do follows.append(dict(follow, onward=true) if is_onward else follow) %}
  {% endfor %}
  {{ return(idem._proof(dict(spec, settings=dict(spec.settings, follows=follows)), model_sql, calls)) }}
{% endmacro %}


{% macro _can_ask_of_days(spec) %}
  {{ return(not spec.is_trial and ('idem' in modules or context.get('idem_proofs'))) }}
{% endmacro %}
