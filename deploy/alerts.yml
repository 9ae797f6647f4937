# Prometheus alerts on ReportQ's metrics. Name this file under `rule_files`. See docs/operations.md.
#
# Every process reports the same gauges, hence `max`. Each counts its own attempts, hence `sum`.
groups:
  - name: reportq
    rules:
      - alert: ReportQDown
        expr: absent(reportq_database_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No ReportQ process answers a scrape.

      - alert: ReportQDatabaseDown
        expr: max(reportq_database_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No process reaches the database, so submits get 503 and workers wait.

      - alert: ReportQQueueDown
        expr: max by (queue) (reportq_queue_up) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No process can read the queue {{ $labels.queue }}. Run reportq doctor.

      - alert: ReportQNoWorkers
        expr: >-
          max by (queue) (reportq_queue_depth) > 0
          and on () max(reportq_workers) == 0
          unless on (queue) reportq_paused == 1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: The queue {{ $labels.queue }} holds messages, and no worker is alive.

      - alert: ReportQJobsOverdue
        expr: max by (queue) (reportq_oldest_due_seconds) > 900 unless on (queue) reportq_paused == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A job in the queue {{ $labels.queue }} has been due for over 15 minutes.

      - alert: ReportQQueuePaused
        expr: max by (queue) (reportq_paused) == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The queue {{ $labels.queue }} has been paused for an hour.

      - alert: ReportQAttemptsFailing
        expr: >-
          sum by (kind, queue) (rate(reportq_attempts_total{outcome="failed"}[10m]))
          / sum by (kind, queue) (rate(reportq_attempts_total[10m])) > 0.25
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of the attempts at {{ $labels.kind }} jobs fail.

      # A worker may be gone before it is scraped, so the failed jobs in the database count too.
      - alert: ReportQJobsPoisoned
        expr: >-
          sum by (kind, queue) (increase(reportq_poisoned_total[15m])) > 0
          or max by (kind, queue) (delta(reportq_jobs_by_kind{state="failed"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Jobs of the kind {{ $labels.kind }} were poisoned. The dashboard's poison page has the causes.
