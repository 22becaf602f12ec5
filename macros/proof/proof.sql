{#
  What the model's query reads, and how a change in each parent reaches its result. docs/advise.md has the fields.
  The answer comes from the analyser if dbt-idem is installed, and otherwise from the file of `idem advise --write`.
  `calls` are the model's calls of idem.window.
#}
{% macro _proof(spec, model_sql, calls=[]) %}
  {% set question = idem._question(spec, model_sql, calls) %}
  {% set answer = idem._answer(spec, question) %}
  {% set stored = answer.calls | select('in', idem._stored_functions(spec)) | list if answer.calls else [] %}
  {% if stored %}
    {% set doubt = 'it calls ' ~ stored[0] ~ ', a stored function that may change or read other tables' %}
    {% set answer = dict(idem._no_proof(question, doubt), is_lasting=true, digest=answer.digest) %}
  {% endif %}
  {% set types = [] %}
  {% for parent in question.parents.values() %}
    {% for name, type in parent.columns if name | lower in answer.parents[parent.id].columns %}
      {% do types.append([parent.id, name, type]) %}
    {% endfor %}
  {% endfor %}
  {% set texts = answer.digest or [question.sql, question.views] %}
  {% set ids = question.parents.values() | map(attribute='id') | list %}
  {{ return(dict(
    answer, fingerprint=local_md5(tojson([texts, ids, types, spec.header, idem._session_zone(spec)]))[:16],
  )) }}
{% endmacro %}


{% macro _answer(spec, question) %}
  {% for view in question.views.values() if not view.sql %}
    {{ return(idem._no_proof(question, 'the view ' ~ view.name ~ ' could not be read')) }}
  {% endfor %}
  {% set text = tojson(question) %}
  {% set answer = modules.idem.answer(text, model.get('compiled_path')) if 'idem' in modules else none %}
  {% set written = {} if answer else idem._once('written proofs', idem._written_proofs).get(spec.node.unique_id, {}) %}
  {% set entry = written.get(question.dialect) %}
  {% set answer = entry.answer if entry and entry.question == local_md5(text) else answer %}
  {% if answer and not answer.fault %}
    {{ return(answer) }}
  {% endif %}
  {{ return(idem._no_proof(
    question, 'the analyser failed on it (' ~ answer.fault ~ ')' if answer
      else 'its proof is stale: run `idem advise --write`' if entry
      else 'it has no proof: install dbt-idem beside dbt, or commit the file that `idem advise --write` makes'
  )) }}
{% endmacro %}


{# A file that a merge has garbled is no file. #}
{% macro _written_proofs() %}
  {% set written = context.get('idem_proofs') %}
  {% set proofs = fromjson(written(), none) if written else none %}
  {{ return(proofs if proofs is mapping else {}) }}
{% endmacro %}


{% macro _no_proof(question, doubt) %}
  {% set parents = {} %}
  {% for parent in question.parents.values() %}
    {% set columns = parent.columns | map('first') | map('lower') | list %}
    {% do parents.update({parent.id: {'columns': columns, 'key_columns': [], 'everything': doubt, 'routes': []}}) %}
  {% endfor %}
  {{ return({
    'doubt': doubt, 'is_lasting': false, 'reads_unknown': true, 'parents': parents,
    'hints': [{'verdict': 'unknown', 'why': doubt}] * question.hints | length, 'digest': none, 'calls': [],
  }) }}
{% endmacro %}
