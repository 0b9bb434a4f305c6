groups:
  - name: fronda
    rules:
      - alert: FrondaDown
        expr: up{job="fronda"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: The parser does not answer.}
      - alert: FrondaEngineDown
        expr: fronda_engine_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: The engine is dead or stuck. Restart the parser.}
      - alert: FrondaFailing
        expr: |
          sum(rate(fronda_refusals_total{reason=~"failed|unavailable"}[5m]))
            / sum(rate(fronda_request_duration_seconds_count{endpoint!~"/health|/metrics"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Over 1% of requests fail.}
      - alert: FrondaOverloaded
        expr: sum(rate(fronda_refusals_total{reason="queue_full"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The queue keeps filling up. Add replicas.}
      - alert: FrondaSlow
        expr: |
          histogram_quantile(0.95, sum by (le, model) (
            rate(fronda_request_duration_seconds_bucket{endpoint="/parse", status="200"}[5m]))) > 20
        for: 10m
        labels: {severity: warning}
        annotations: {summary: One answer in twenty takes over 20 seconds.}
