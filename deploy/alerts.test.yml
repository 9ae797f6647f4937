# promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: an idle deployment with no worker, and old failures, raises nothing
    interval: 1m
    input_series:
      - { series: reportq_database_up, values: 1x120 }
      - { series: reportq_workers, values: 0x120 }
      - { series: 'reportq_queue_up{queue="default"}', values: 1x120 }
      - { series: 'reportq_queue_depth{queue="default"}', values: 0x120 }
      - { series: 'reportq_paused{queue="default"}', values: 0x120 }
      - { series: 'reportq_oldest_due_seconds{queue="default"}', values: 0x120 }
      - { series: 'reportq_jobs_by_kind{kind="report",queue="default",state="failed"}', values: 3x120 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 2h, exp_samples: [] }

  - name: one process that loses the database is no outage, and all of them are, until they too are gone
    interval: 1m
    input_series:
      - { series: 'reportq_database_up{instance="web"}', values: 1x10 0x10 }
      - { series: 'reportq_database_up{instance="worker"}', values: 0x20 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 10m, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{alertname="ReportQDatabaseDown"}', value: 1 }]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples: [{ labels: '{alertname="ReportQDown"}', value: 1 }]

  - name: a backlog is an alert for its own queue, and a paused one only for its pause
    interval: 1m
    input_series:
      - { series: reportq_database_up, values: 1x70 }
      - { series: reportq_workers, values: 0x70 }
      - { series: 'reportq_queue_up{queue="orders"}', values: 0x70 }
      - { series: 'reportq_queue_depth{queue="default"}', values: 9x70 }
      - { series: 'reportq_queue_depth{queue="mail"}', values: 9x70 }
      - { series: 'reportq_oldest_due_seconds{queue="default"}', values: 0+60x70 }
      - { series: 'reportq_oldest_due_seconds{queue="mail"}', values: 0+60x70 }
      - { series: 'reportq_paused{queue="default"}', values: 0x70 }
      - { series: 'reportq_paused{queue="mail"}', values: 1x70 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 4m, exp_samples: [] }
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="ReportQNoWorkers",queue="default"}', value: 1 }
          - { labels: '{alertname="ReportQJobsOverdue",queue="default"}', value: 1 }
          - { labels: '{alertname="ReportQQueuePaused",queue="mail"}', value: 1 }
          - { labels: '{alertname="ReportQQueueDown",queue="orders"}', value: 1 }

  - name: a kind whose attempts often fail is named, and one with a few retries is not
    interval: 1m
    input_series:
      - { series: reportq_database_up, values: 1x30 }
      - { series: 'reportq_attempts_total{kind="mail",queue="mail",outcome="failed"}', values: 0+5x30 }
      - { series: 'reportq_attempts_total{kind="mail",queue="mail",outcome="succeeded"}', values: 0+5x30 }
      - { series: 'reportq_attempts_total{kind="report",queue="default",outcome="failed"}', values: 0+1x30 }
      - { series: 'reportq_attempts_total{kind="report",queue="default",outcome="succeeded"}', values: 0+9x30 }
    promql_expr_test:
      - expr: count by (alertname, kind) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="ReportQAttemptsFailing",kind="mail"}', value: 1 }]

  - name: one poisoning is seen, even when its worker was never scraped, and the alert ends
    interval: 1m
    input_series:
      - { series: reportq_database_up, values: 1x40 }
      - { series: 'reportq_poisoned_total{kind="mail",queue="mail"}', values: 0x9 1x30 }
      - { series: 'reportq_jobs_by_kind{kind="report",queue="default",state="failed"}', values: 0x9 1x30 }
    promql_expr_test:
      - expr: count by (alertname, kind) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="ReportQJobsPoisoned",kind="mail"}', value: 1 }
          - { labels: '{alertname="ReportQJobsPoisoned",kind="report"}', value: 1 }
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
