{# The plain query that rebuilds the table. A run recomputes only the rows that changes upstream can affect. #}
{% materialization recompute_changed, default %}
  {{ return(idem._run_load()) }}
{% endmaterialization %}


{% macro _define_pattern_recompute_changed() %}
  {{ return({
    'mirrors': true, 'rebuilds': true, 'guard': 'net loss', 'window': idem._recompute_window,
    'settings': {'on_recompute_all': {'choices': ['allow', 'fail'], 'default': 'allow'}},
  }) }}
{% endmacro %}


{# Every parent counts, and any doubt means everything. Returns {window, remembered, sides}. #}
{% macro _recompute_window(spec, stored, seen, model_sql) %}
  {% if spec.is_trial %}
    {{ return({'window': idem._window('everything'), 'remembered': {}, 'sides': []}) }}
  {% endif %}
  {% set proof = idem._proof(spec, model_sql) %}
  {% set recipe, proven = idem._recipe(spec, proof), idem._proven_parents(spec, stored, proof) %}
  {% set split = idem._split_reading(spec, stored, seen, proof, model_sql) %}
  {% set reading = split if split.window else idem._plain_reading(spec, stored, seen, proof, proven, split.memory) %}
  {% set window, parents = reading.window, reading.parents %}
  {% do idem._check_upstream_columns(spec, proven) if window.kind == 'everything' %}
  {% set reads = {} %}
  {% for id, parent in parents.items() %}
    {% do reads.update({id: parent.columns}) %}
  {% endfor %}
  {% set is_vouched = idem._is_loss_vouched(spec, proof, proven, parents, seen) %}
  {% set looking = idem._cost_of(spec.session.sent).seconds %}
  {% set price = 0 if split.window else parents.values() | sum(attribute='price.expected') | round(3) %}
  {{ return({
    'window': dict(window, vouched=true if is_vouched else none, reason=idem._with_unused_hints(spec, proof, window)),
    'sides': idem._digest_writes(spec, parents.values(), looking, split.window) + reading.sides,
    'remembered': {
      'recipe': recipe, 'reads': reads, 'seen': idem._versions_seen(parents.values()), 'split': split.memory,
      'looking': looking, 'price': price,
    },
  }) }}
{% endmacro %}


{# The query as it was written, filtered if that can be. `declined` is the log's note of a split that was given up. #}
{% macro _plain_reading(spec, stored, seen, proof, proven, declined) %}
  {% set recipe, why_not_split = idem._recipe(spec, proof), declined.declined if declined else none %}
  {% set is_blind = why_not_split == idem._looking_is_dearer() %}
  {% set lasting = proof.doubt or (why_not_split if is_blind else idem._why_not_look(spec, stored, recipe)) %}
  {% set doubt = idem._doubt_of_table(spec, stored, recipe, lasting)
    or ('its query is no longer split' if (stored.state.get('split') or {}).get('parts') else none) %}
  {% set parents = {} if lasting else idem._ask_parents(spec, proven, {} if doubt else seen) %}
  {% do idem._check_may_recompute_all(spec, proof, proven, parents) %}
  {% set window = idem._window('everything', reason=doubt, is_blind=true if lasting else false) if doubt
    else idem._window_of_changes(spec, stored, proof, parents) %}
  {# An idle run logs nothing, so the next one would try the split again. #}
  {% set is_news = why_not_split and declined.version == stored.version %}
  {% set window = idem._unreached_window(stored) if is_news and window.kind == 'nothing' else window %}
  {% set is_told = why_not_split and window.kind == 'everything' and window.reason != why_not_split %}
  {{ return({
    'window': dict(window, reason=window.reason ~ '; not split, because ' ~ why_not_split) if is_told else window,
    'parents': parents, 'sides': [],
  }) }}
{% endmacro %}


{% macro _doubt_of_table(spec, stored, recipe, lasting=none) %}
  {{ return(
    'this is a full refresh' if stored.is_full_refresh else 'this is its first build' if stored.starts_over
    else lasting or idem._own_doubt(spec, stored, recipe)
  ) }}
{% endmacro %}


{# Each parent that the query reads, with the proof's `columns`, `key_columns`, `routes` and `everything`. #}
{% macro _proven_parents(spec, stored, proof) %}
  {% set parents = [] %}
  {% for parent in idem._parents(spec.node) if parent.node.resource_type != 'function' %}
    {% set proven = dict(parent, key_columns=[]) %}
    {% do proven.update(proof.parents[parent.node.unique_id]) %}
    {% set trusted = [] %}
    {% for follow in spec.settings.follows if follow.trust and follow.by and idem._is_named_by(parent.node, follow) %}
      {% set by = follow.by | map('lower') | list %}
      {% do trusted.append(idem._trusted_route(follow, stored.table or {'columns': []})) %}
      {% do proven.update(
        everything=none, routes=trusted, columns=(proven.columns + by) | unique | list,
        key_columns=(proven.key_columns + by) | unique | list,
      ) %}
    {% endfor %}
    {% do parents.append(proven) if proven.routes or proven.everything or proven.columns %}
  {% endfor %}
  {{ return(parents) }}
{% endmacro %}


{# By unique_id, `_what_changed` for each. #}
{% macro _ask_parents(spec, proven, seen) %}
  {% set parents = {} %}
  {% for parent in proven %}
    {% set id = parent.node.unique_id %}
    {% set wanted = {'columns': parent.columns, 'keys': parent.key_columns, 'suffix': 'digests_' ~ loop.index} %}
    {% set news = idem._logged_news(spec, parent, seen.get(id)) %}
    {% do parents.update({id: idem._what_changed(spec, news, seen.get(id), wanted)}) %}
  {% endfor %}
  {{ return(parents) }}
{% endmacro %}


{# A digest of all that decides the model's rows besides its parents' rows. #}
{% macro _recipe(spec, proof) %}
  {% set settings, hooks = spec.settings, (spec.node.config.get('pre-hook') or []) | map(attribute='sql') | list %}
  {% set choices = [settings.follows | selectattr('trust') | list, settings.unique_key, settings.version_by] %}
  {{ return(local_md5(proof.fingerprint ~ hooks ~ choices ~ settings.ignore_columns)[:16]) }}
{% endmacro %}


{# Why the stored rows may not be what the last load left, or would now be made differently; or none. #}
{% macro _own_doubt(spec, stored, recipe) %}
  {% set state = stored.in_scope.state if stored.in_scope else {} %}
  {% if not state.get('recipe') or stored.was_trial %}
    {{ return('the table was not loaded by this pattern') }}
  {% elif state.recipe != recipe %}
    {{ return('its logic, vars or settings changed, or the columns that it reads') }}
  {% elif stored.finished.action in ['erase', 'forget'] %}
    {{ return('the people whom it leaves out have changed') }}
  {% elif stored.newest.status != 'done' %}
    {{ return('its last load did not finish') }}
  {% elif not stored.table.has_layout or state.layout != spec.settings.layout %}
    {{ return('its layout changed') }}
  {% elif idem._keeps_own_digest(spec) and not stored.state.get('digest') %}
    {{ return('its last run kept no digest of the table') }}
  {% elif state.columns != idem._signature(stored.table.columns) or idem._is_own_table_altered(spec, stored) %}
    {{ return('the table was changed outside idem') }}
  {% endif %}
  {% set hooks = spec.node.config.get('post-hook') %}
  {{ return('the var idem_recompute says so' if spec.vars.recompute == 'everything'
    else spec.engine.hooks_need_new_table(spec, hooks) if hooks else none) }}
{% endmacro %}


{% macro _check_may_recompute_all(spec, proof, proven, parents) %}
  {% set is_never_part = proven and not proven | rejectattr('everything') | list %}
  {% set cause = proof.doubt or parents.values() | selectattr('is_unwatched') | map(attribute='doubt') | first
    or (idem._change_means_everything(proven[0]) if is_never_part else none) %}
  {% if cause and spec.settings.on_recompute_all == 'fail' %}
    {% do idem._refuse(
      spec, 'it could never be recomputed in part, and meta.on_recompute_all is fail: ' ~ cause ~ '.',
      'Run `idem advise` to see what would confine a change, or remove that setting.'
    ) %}
  {% endif %}
{% endmacro %}


{% macro _change_means_everything(parent) %}
  {{ return('a change in ' ~ parent.node.name ~ ' can reach any row (' ~ parent.everything ~ ')') }}
{% endmacro %}


{# The window's reason, and which entries of meta.follows were passed over. #}
{% macro _with_unused_hints(spec, proof, window) %}
  {% set parts = [window.reason] %}
  {% for follow, hint in zip(spec.settings.follows, proof.hints) if window.reason and not proof.doubt %}
    {% do parts.append(
      'the `by` of ' ~ follow.model ~ ' is ' ~ ('wrong' if hint.verdict == 'refuted' else 'unproven')
      ~ ' and was not used (' ~ hint.why ~ ')'
    ) if follow.by and not follow.trust and hint.verdict != 'proven' %}
  {% endfor %}
  {{ return(parts | join('; ') if window.reason else none) }}
{% endmacro %}


{% macro _check_upstream_columns(spec, parents) %}
  {% set problems = [] %}
  {% for parent in parents %}
    {% for follow in spec.settings.follows if follow.by and idem._is_named_by(parent.node, follow) %}
      {% set names = spec.engine.describe(spec, parent.relation).columns | map(attribute='name') | list %}
      {% for name in follow.by if name | lower not in names | map('lower') %}
        {% do problems.append(
          'meta.follows follows ' ~ follow.model ~ ' by "' ~ name ~ '", which is not one of its columns.'
          ~ idem._suggestion(name, names, " Map one to this model's, as in 'by': {'id': '" ~ name ~ "'}.")
        ) %}
      {% endfor %}
    {% endfor %}
  {% endfor %}
  {% do idem._raise_problems(spec, problems) %}
{% endmacro %}
