"""The programs behind scripts/bench, scripts/hazards and scripts/demo. Each runs real dbt on a scratch database."""
