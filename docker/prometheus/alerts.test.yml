# promtool test rules docker/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy parser raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="fronda"}', values: 1x20}
      - {series: fronda_engine_up, values: 1x20}
      - {series: 'fronda_refusals_total{reason="failed"}', values: 0+1x20}
      - {series: 'fronda_refusals_total{reason="invalid"}', values: 0+500x20}
      - {series: 'fronda_refusals_total{reason="queue_full"}', values: 0 0 9x18}
      - {series: 'fronda_request_duration_seconds_count{endpoint="/parse"}', values: 0+1000x20}
      - {series: 'fronda_request_duration_seconds_bucket{endpoint="/parse",status="200",model="m",le="20"}', values: 0+99x20}
      - {series: 'fronda_request_duration_seconds_bucket{endpoint="/parse",status="200",model="m",le="40"}', values: 0+100x20}
      - {series: 'fronda_request_duration_seconds_bucket{endpoint="/parse",status="200",model="m",le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="fronda"}', values: 0x20}
      - {series: fronda_engine_up, values: 0x20}
      - {series: 'fronda_refusals_total{reason="failed"}', values: 0+50x20}
      - {series: 'fronda_refusals_total{reason="queue_full"}', values: 0+5x20}
      - {series: 'fronda_request_duration_seconds_count{endpoint="/parse"}', values: 0+1000x20}
      - {series: 'fronda_request_duration_seconds_bucket{endpoint="/parse",status="200",model="m",le="20"}', values: 0+50x20}
      - {series: 'fronda_request_duration_seconds_bucket{endpoint="/parse",status="200",model="m",le="40"}', values: 0+100x20}
      - {series: 'fronda_request_duration_seconds_bucket{endpoint="/parse",status="200",model="m",le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="FrondaDown"}', value: 1}
          - {labels: '{alertname="FrondaEngineDown"}', value: 1}
          - {labels: '{alertname="FrondaFailing"}', value: 1}
          - {labels: '{alertname="FrondaOverloaded"}', value: 1}
          - {labels: '{alertname="FrondaSlow"}', value: 1}
