{#
A log tells only of idem's own loads. This completes the answer of `_logged_news` by the cheapest evidence that is safe:
  promise   the parent is an idem model that says meta.sole_writer
  stamp     the engine's own record of who wrote the table, and its history of the rows
  digest    where the engine has no stamps, or they cannot tell a hook's writes from the load's
`wanted` says what the follower needs:
  columns   the names of the columns that it reads, or none for all
  keys      the names of those by which it must know the changed rows; or `day`, a time column whose days will do
  suffix    the name of its side table for this parent's digests
The news gains:
  found     {columns, rows, changed}: a query for the changed rows' keys, and their number; or none if none changed
  has_moved whether there is anything to note in the follower's log, though perhaps no change that matters to it
  size      the parent's rows, or keys
  write     to the side table of digests, or none
  price     if that begins to keep them by key, `_price_of_digests`; otherwise zeros
and its `doubt` and `seen` take the evidence into account. `since` is none if the follower reads everything anyway.
#}
{% macro _what_changed(spec, news, since, wanted) %}
  {% set engine = idem._engine_of(news.relation) %}
  {% set promise = (news.node.config.meta or {}).get('sole_writer', false) %}
  {% set evidence = 'promise' if news.newest and idem._read_switch(promise, 'sole_writer', [])
    else 'stamp' if idem._goes_by_stamps(engine, news.node)
      and not (engine.is_local and spec.node.config.get('pre-hook')) else 'digest' %}
  {% set stamp = engine.stamp(spec, news.relation) if evidence == 'stamp' and not news.newest else none %}
  {% set evidence = 'digest' if evidence == 'stamp' and not news.newest and stamp is none else evidence %}
  {% set news = dict(
    news, found=none, has_moved=news.changes | length > 0, write=none, price={'by_key': 0, 'expected': 0},
    seen=dict(news.seen, evidence=evidence), size=news.newest.state.get('table_rows') if news.newest else none,
    doubt=news.doubt or (none if since and since.get('evidence', evidence) == evidence
      else news.node.name ~ ' was not followed in this way before'),
  ) %}
  {# `dbt run` loads no seeds, so a model that can do without one may find it missing. #}
  {% set is_missing = news.node.resource_type == 'seed' and not load_relation(news.relation) %}
  {% set can_hash = evidence == 'digest' and engine.is_local and not is_missing and not idem._is_external(news.node) %}
  {% set table = engine.describe(spec, news.relation) if can_hash or stamp else none %}
  {% if evidence == 'digest' and not can_hash %}
    {{ return(dict(news, doubt='nothing tells whether ' ~ news.node.name ~ ' has changed', is_unwatched=true)) }}
  {% elif evidence == 'digest' %}
    {{ return(idem._by_digest(spec, news, since or {}, wanted, table)) }}
  {% elif stamp %}
    {{ return(idem._by_stamp(spec, engine, news, since or {}, wanted, table, stamp)) }}
  {% elif evidence == 'stamp' and not news.doubt and not engine.is_as_logged(spec, news.relation, news.newest) %}
    {{ return(dict(news, doubt=idem._changed_outside(news))) }}
  {% endif %}
  {{ return(idem._with_recorded_rows(spec, news, wanted)) }}
{% endmacro %}


{#
  Whether stamps are the evidence for this table. An engine that also has digests uses those instead for a table that
  dbt makes anew on every run, or that hooks or descriptions alter beside its load.
#}
{% macro _goes_by_stamps(engine, node) %}
  {% set config = node.config %}
  {% set is_blurred = idem._has_hooks(node) or config.get('persist_docs') or config.materialized in ['table', 'seed'] %}
  {{ return(engine.stamp and not (engine.is_local and is_blurred)) }}
{% endmacro %}


{% macro _changed_outside(news) %}
  {{ return(news.node.name ~ ' was changed outside idem') }}
{% endmacro %}


{# For a follower by key, the rows that the logged loads changed. It gains `shift`, what they add to its digest. #}
{% macro _with_recorded_rows(spec, news, wanted, is_hashed=false) %}
  {% if news.doubt or not news.changes or 'keys' not in wanted %}
    {{ return(dict(news, shift=0)) }}
  {% endif %}
  {% set recorded = idem._recorded_rows(spec, news, wanted.columns) %}
  {% set rows = idem._net_changes(spec.engine, recorded.columns, recorded.rows) if recorded else none %}
  {% set shift = idem._summed(spec.engine, '_idem_change * cast(' ~ spec.engine.row_hash(recorded.columns)
    ~ ' as decimal(38, 0))') if recorded and is_hashed else '0' %}
  {% set facts = idem._facts(spec, [
    'select count(*) as size, cast(' ~ shift ~ ' as string) as shift from (' ~ recorded.rows ~ ') as _idem_rows',
    'select count(*) as changed from (' ~ rows ~ ') as _idem_rows',
  ]) if recorded else none %}
  {% if not recorded or facts.size != recorded.size %}
    {{ return(dict(
      news, doubt=news.node.name ~ ' was rebuilt or changed in most rows, or its changed rows are not on record'
    )) }}
  {% endif %}
  {# An update is on record twice, as its old row and its new. #}
  {% set found = {'columns': recorded.columns, 'rows': rows, 'changed': facts.changed / 2} %}
  {{ return(dict(news, found=found if facts.changed else none, shift=facts.shift | int)) }}
{% endmacro %}


{# The old and new rows among `rows` that differ in `columns`. A row that changed only in others cancels out. #}
{% macro _net_changes(engine, columns, rows) -%}
  select {% for column in columns %}any_value(_idem_rows.{{ column.quoted }}) as {{ column.quoted }}, {% endfor -%}
    sum(_idem_change) as _idem_net
  from ({{ rows }}) as _idem_rows
  group by _idem_load{{ ', ' ~ idem._identity(engine, columns, '_idem_rows') | join(', ') if columns }}
  having sum(_idem_change) != 0
{%- endmacro %}


{% macro _by_stamp(spec, engine, news, since, wanted, table, stamp) %}
  {% set earlier = none if news.doubt else since.get('stamp') %}
  {% if earlier and earlier.get('id', earlier) == stamp.get('id', stamp) %}
    {{ return(dict(news, seen=since)) }}
  {% endif %}
  {% set columns = idem._wanted_columns(table, wanted) %}
  {% set history = engine.rows_since(spec, news.relation, earlier, stamp, columns) %}
  {% set size = engine.row_count(spec, news.relation, table) %}
  {% set news = dict(news, seen=dict(news.seen, stamp=(history or {}).get('stamp') or stamp, size=size)) %}
  {% if not earlier or not history %}
    {{ return(dict(news, doubt=news.doubt or news.node.name ~ ' changed, and its history does not tell how')) }}
  {% elif not history.rows %}
    {{ return(news) }}
  {% endif %}
  {% set copy = spec.engine.scratch_table(spec, 'found', idem._net_changes(spec.engine, columns, history.rows)) %}
  {% set changed = idem._facts(spec, ['select count(*) as size from ' ~ copy.relation], first=[copy.create]).size %}
  {% set found = {'columns': columns, 'rows': 'select * from ' ~ copy.relation, 'changed': changed / 2} %}
  {{ return(dict(news, has_moved=true, found=found if changed else none, size=size if changed else none)) }}
{% endmacro %}


{#
The recorded rows of an idem parent need only add up to the difference in its digest. Any other parent, and one that is
followed by day, is compared key by key. A follower that last looked before there were digests goes by the log.
#}
{% macro _by_digest(spec, news, since, wanted, table) %}
  {% set columns = idem._wanted_columns(table, wanted) %}
  {% set now = idem._digest(spec, news.relation, columns) %}
  {% set earlier = none if news.doubt else since.get('digest') %}
  {% set news = dict(news, seen=dict(news.seen, digest=now.digest, size=now.size), size=now.size) %}
  {% set keys = idem._digest_keys(spec.engine, table, wanted) %}
  {% if news.newest and 'keys' in wanted %}
    {% set news = idem._with_recorded_rows(spec, news, wanted, is_hashed=true) %}
    {% set adds_up = news.doubt or earlier is none or (earlier + news.shift) % idem._modulus() == now.digest %}
    {{ return(news if adds_up else dict(news, doubt=idem._changed_outside(news))) }}
  {% elif earlier == now.digest %}
    {{ return(news) }}
  {% endif %}
  {% set keyed = idem._changed_keys(spec, news.relation, columns, keys, wanted.suffix, earlier) if keys else {} %}
  {% set is_begun = keyed and not keyed.rows and 'keys' in wanted %}
  {% set price = idem._price_of_digests(spec, news.relation, keys, now, earlier is not none) if is_begun
    else news.price %}
  {% set news = dict(news, has_moved=true, write=keyed.get('write'), price=price) %}
  {% if keyed.get('rows') %}
    {{ return(dict(news, found={'columns': keys, 'rows': keyed.rows, 'changed': keyed.changed}, size=keyed.size)) }}
  {% elif news.doubt or (news.newest and (earlier is none or (news.changes and not keys))) %}
    {{ return(news) }}
  {% endif %}
  {% set cause = ' changed, and its digests are not on record' if keys else ' changed' %}
  {{ return(dict(news, doubt=news.node.name ~ cause)) }}
{% endmacro %}


{% macro _wanted_columns(table, wanted) %}
  {{ return(table.columns if wanted.columns is none else idem._find_columns(table.columns, wanted.columns)) }}
{% endmacro %}


{% macro _digest_keys(engine, table, wanted) %}
  {% set day, keys = idem._find_column(table.columns, wanted.get('day')), [] %}
  {% if idem._is_time(day) %}
    {{ return([dict(engine.column(day.name, engine.types.date), sql='cast(' ~ day.quoted ~ ' as date)')]) }}
  {% endif %}
  {% for column in idem._find_columns(table.columns, wanted.get('keys', [])) %}
    {% do keys.append(dict(column, sql=column.quoted)) %}
  {% endfor %}
  {{ return(keys) }}
{% endmacro %}


{#
`seen` once the model's query has run. If a parent was written meanwhile, the query may have read rows that a later
write takes back, which comparing two versions would not show. So its stamp is dropped, unless the engine keeps
every change.
#}
{% macro _still_seen(spec, seen) %}
  {% set still = dict(seen) %}
  {% set at_risk = seen.values() | selectattr('stamp') | rejectattr('stamp.keeps_every_change') | list %}
  {% for parent in (idem._upstream_nodes(spec.node, all_the_way=true) if at_risk else []) %}
    {% set id = parent.node.unique_id %}
    {% set then = seen[id].stamp if seen.get(id) in at_risk else none %}
    {% set now = idem._engine_of(parent.relation).stamp(spec, parent.relation) or {} if then else none %}
    {% do still.update({id: dict(seen[id], stamp=none)}) if then and now.get('id', now) != then.get('id', then) %}
  {% endfor %}
  {{ return(still) }}
{% endmacro %}
