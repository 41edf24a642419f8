rule_files: [alerts.yml]
tests:
  - name: a healthy install raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="skillyard",instance="gateway"}', values: 1x20 }
      - { series: 'skillyard_workers{lane="sandbox"}', values: 1x20 }
      - { series: 'skillyard_http_requests_total{status="200"}', values: 0+100x20 }
      - { series: 'skillyard_http_requests_total{status="503"}', values: 0+1x20 }
      - { series: 'skillyard_oldest_queued_seconds{lane="sandbox"}', values: 5x20 }
      - { series: 'skillyard_calls_total{status="interrupted"}', values: 3x20 }
      - { series: skillyard_oldest_unsealed_seconds, values: 0x20 }
    alert_rule_test:
      - { eval_time: 15m, alertname: SkillyardProcessDown, exp_alerts: [] }
      - { eval_time: 15m, alertname: SkillyardLaneUnserved, exp_alerts: [] }
      - { eval_time: 15m, alertname: SkillyardServerErrors, exp_alerts: [] }
      - { eval_time: 15m, alertname: SkillyardQueueSlow, exp_alerts: [] }
      - { eval_time: 15m, alertname: SkillyardCallsInterrupted, exp_alerts: [] }
      - { eval_time: 15m, alertname: SkillyardAuditUnsealed, exp_alerts: [] }

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="skillyard",instance="worker"}', values: 0x20 }
      - { series: 'skillyard_workers{lane="sandbox"}', values: 0x20 }
      - { series: 'skillyard_http_requests_total{status="200"}', values: 0+100x20 }
      - { series: 'skillyard_http_requests_total{status="503"}', values: 0+10x20 }
      - { series: 'skillyard_oldest_queued_seconds{lane="sandbox"}', values: 90x20 }
      - { series: 'skillyard_calls_total{status="interrupted"}', values: _x12 1x8 }
      - { series: skillyard_oldest_unsealed_seconds, values: 0+60x20 }
    alert_rule_test:
      - eval_time: 15m
        alertname: SkillyardProcessDown
        exp_alerts:
          - exp_labels: { severity: critical, job: skillyard, instance: worker }
            exp_annotations: { summary: worker does not answer. }
      - eval_time: 15m
        alertname: SkillyardLaneUnserved
        exp_alerts:
          - exp_labels: { severity: critical, lane: sandbox }
            exp_annotations: { summary: No worker serves the sandbox lane. }
      - eval_time: 15m
        alertname: SkillyardServerErrors
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: More than 5% of requests fail on our side. Check Postgres and Redis. }
      - eval_time: 15m
        alertname: SkillyardQueueSlow
        exp_alerts:
          - exp_labels: { severity: warning, lane: sandbox }
            exp_annotations: { summary: Calls wait over a minute in the sandbox lane. Add workers. }
      - eval_time: 15m
        alertname: SkillyardCallsInterrupted
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              { summary: A worker was lost mid-call. Check whether those calls had their effect. }
      - eval_time: 15m
        alertname: SkillyardAuditUnsealed
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: Audit entries are not being chained. }
