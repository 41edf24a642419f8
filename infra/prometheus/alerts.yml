# Scrape every gateway and worker under the job name "skillyard".
groups:
  - name: skillyard
    rules:
      - alert: SkillyardProcessDown
        expr: up{job="skillyard"} == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: '{{ $labels.instance }} does not answer.' }

      - alert: SkillyardLaneUnserved
        expr: max by (lane) (skillyard_workers) == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: 'No worker serves the {{ $labels.lane }} lane.' }

      - alert: SkillyardServerErrors
        expr: |
          sum(rate(skillyard_http_requests_total{status=~"5.."}[5m]))
            / sum(rate(skillyard_http_requests_total[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations: { summary: More than 5% of requests fail on our side. Check Postgres and Redis. }

      - alert: SkillyardQueueSlow
        expr: max by (lane) (skillyard_oldest_queued_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations: { summary: 'Calls wait over a minute in the {{ $labels.lane }} lane. Add workers.' }

      - alert: SkillyardCallsInterrupted
        # A counter first appears at 1, which increase() alone would miss.
        expr: |
          count(
            increase(skillyard_calls_total{status="interrupted"}[10m]) > 0
            or (skillyard_calls_total{status="interrupted"} unless skillyard_calls_total offset 10m)
          )
        labels: { severity: warning }
        annotations: { summary: A worker was lost mid-call. Check whether those calls had their effect. }

      - alert: SkillyardAuditUnsealed
        expr: max(skillyard_oldest_unsealed_seconds) > 60
        for: 2m
        labels: { severity: critical }
        annotations: { summary: Audit entries are not being chained. }
