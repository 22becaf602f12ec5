{#
The guard is there for broken deliveries, and a model may well lose rows without one, as a list of open orders does. So
whatever it loses is meant to go if each parent is an idem model, which has its own guard, or was counted and would
itself pass this model's. A count says nothing of one scope's rows.
`parents` and `seen` are by unique_id: today's news, and what the last load saw.
#}
{% macro _is_loss_vouched(spec, proof, proven, parents, seen) %}
  {% for parent in proven if parent.node.config.materialized not in spec.pattern_names %}
    {% set id = parent.node.unique_id %}
    {% set now, then = (parents[id].seen if id in parents else {}).get('size'), (seen.get(id) or {}).get('size') %}
    {% if spec.scope_id or now is none or then is none
      or (then and (not now or 1 - now / then > spec.settings.max_delete_ratio)) %}
      {{ return(false) }}
    {% endif %}
  {% endfor %}
  {{ return(proven and not (proof.reads_unknown and proof.is_lasting)) }}
{% endmacro %}
