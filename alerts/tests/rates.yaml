rule_files: [../rules.yaml]
tests:
  - name: replicas and sources count once, and clusters stay apart
    interval: 1m
    input_series:
      - {series: 'hotloop_resource_version_bumps_total{cluster="eu",instance="a",controller="op",resource="pods",change="content"}', values: 0+60x10}
      - {series: 'hotloop_resource_version_bumps_total{cluster="eu",instance="a",controller="op",resource="services",change="none"}', values: 0+120x10}
      - {series: 'hotloop_resource_version_bumps_total{cluster="eu",instance="b",controller="op",resource="pods",change="content"}', values: 500+60x10}
      - {series: 'hotloop_resource_version_bumps_total{cluster="eu",instance="b",controller="op",resource="services",change="none"}', values: 500+120x10}
      - {series: 'hotloop_resource_version_bumps_total{cluster="us",instance="a",controller="op",resource="pods",change="content"}', values: 0+30x10}
      - {series: 'hotloop_conflicts_total{instance="a",controller="op",reconciler="x",resource="pods",reason="stale",source="audit"}', values: 0+60x10}
      - {series: 'hotloop_conflicts_total{instance="a",controller="op",reconciler="y",resource="pods",reason="apply",source="audit"}', values: 0+60x10}
      - {series: 'hotloop_conflicts_total{instance="b",controller="op",resource="pods",reason="stale",source="events"}', values: 0+30x10}
      - {series: 'hotloop_reconcile_errors_total{instance="a",controller="op",reconciler="x",source="logs"}', values: 0+30x10}
      - {series: 'hotloop_reconcile_errors_total{instance="a",controller="op",reconciler="y",source="logs"}', values: 0+30x10}
      - {series: 'hotloop_reconcile_errors_total{instance="b",controller="op",reconciler="x",source="logs"}', values: 0+30x10}
    promql_expr_test:
      - expr: controller:hotloop_bumps:rate5m
        eval_time: 10m
        exp_samples:
          - {labels: 'controller:hotloop_bumps:rate5m{cluster="eu",controller="op"}', value: 3}
          - {labels: 'controller:hotloop_bumps:rate5m{cluster="us",controller="op"}', value: 0.5}
      - expr: controller:hotloop_conflicts:rate5m
        eval_time: 10m
        exp_samples: [{labels: 'controller:hotloop_conflicts:rate5m{controller="op"}', value: 2}]
      - expr: controller:hotloop_reconcile_errors:rate5m
        eval_time: 10m
        exp_samples: [{labels: 'controller:hotloop_reconcile_errors:rate5m{controller="op"}', value: 1}]

  - name: a restart is no spike, and what is not measured is absent
    interval: 1m
    input_series:
      - {series: 'hotloop_resource_version_bumps_total{instance="a",controller="op",resource="pods",change="content"}', values: 9000+60x7 60+60x2}
    promql_expr_test:
      - expr: controller:hotloop_bumps:rate5m
        eval_time: 10m
        exp_samples: [{labels: 'controller:hotloop_bumps:rate5m{controller="op"}', value: 1}]
      - {expr: 'controller:hotloop_conflicts:rate5m or controller:hotloop_reconcile_errors:rate5m', eval_time: 10m, exp_samples: []}

  - name: the metrics of controllers and API servers add up over their replicas
    interval: 1m
    input_series:
      - {series: 'controller_runtime_reconcile_errors_total{job="op",instance="a",controller="db"}', values: 0+60x10}
      - {series: 'controller_runtime_reconcile_errors_total{job="op",instance="b",controller="db"}', values: 0+60x10}
      - {series: 'rest_client_requests_total{job="op",code="409",method="PUT"}', values: 0+60x10}
      - {series: 'rest_client_requests_total{job="op",code="200",method="PUT"}', values: 0+600x10}
      - {series: 'apiserver_request_total{instance="a",code="409",group="apps",resource="deployments"}', values: 0+60x10}
      - {series: 'apiserver_request_total{instance="b",code="409",group="apps",resource="deployments"}', values: 0+60x10}
      - {series: 'apiserver_request_total{instance="a",code="409",resource="pods"}', values: 0+30x10}
      - {series: 'apiserver_request_total{instance="a",code="200",resource="pods"}', values: 0+600x10}
    promql_expr_test:
      - expr: job_reconciler:controller_runtime_reconcile_errors:rate5m
        eval_time: 10m
        exp_samples: [{labels: 'job_reconciler:controller_runtime_reconcile_errors:rate5m{job="op",reconciler="db"}', value: 2}]
      - expr: job:rest_client_409s:rate5m
        eval_time: 10m
        exp_samples: [{labels: 'job:rest_client_409s:rate5m{job="op"}', value: 1}]
      - expr: resource:apiserver_409s:rate5m
        eval_time: 10m
        exp_samples:
          - {labels: 'resource:apiserver_409s:rate5m{resource="deployments.apps"}', value: 2}
          - {labels: 'resource:apiserver_409s:rate5m{resource="pods"}', value: 0.5}

  - name: a heavy writer, beside the heartbeats of 5,000 nodes
    interval: 1m
    input_series:
      - series: 'hotloop_resource_version_bumps_total{controller="op",resource="pods",change="content"}'
        values: 0+1200x40 48000x20
      - series: 'hotloop_resource_version_bumps_total{controller="kubelet",resource="pods",change="content"}'
        values: 0+6000x60
      - series: 'hotloop_resource_version_bumps_total{controller="k3s",resource="pods",change="content"}'
        values: 0+6000x60
      - series: 'hotloop_resource_version_bumps_total{controller="node-agent",resource="leases.coordination.k8s.io",change="timestamps"}'
        values: 0+30000x60
    alert_rule_test:
      - {eval_time: 25m, alertname: ControllerWriteRateHigh, exp_alerts: []}
      - eval_time: 40m
        alertname: ControllerWriteRateHigh
        exp_alerts:
          - exp_labels: {severity: info, controller: op}
            exp_annotations:
              summary: op writes a lot
              description: >-
                op has stored over 10 writes a second for 30 minutes, now 20.0. Without a finding, this is load and may
                be honest work. See what it writes with `kube-hotloop top -A`.
              runbook_url: http://localhost:19409/runbooks/ControllerWriteRateHigh.md
      - {eval_time: 55m, alertname: ControllerWriteRateHigh, exp_alerts: []}

  - name: many conflicts, beside those of busy built-in controllers
    interval: 1m
    input_series:
      - series: 'hotloop_conflicts_total{controller="op",resource="pods",reason="stale",source="audit"}'
        values: 0+120x40 4800x20
      - series: 'hotloop_conflicts_total{controller="kube-controller-manager",resource="pods",reason="stale",source="audit"}'
        values: 0+600x60
      - series: 'hotloop_conflicts_total{controller="kubelite",resource="pods",reason="stale",source="audit"}'
        values: 0+600x60
    alert_rule_test:
      - {eval_time: 25m, alertname: ControllerConflictRateHigh, exp_alerts: []}
      - eval_time: 40m
        alertname: ControllerConflictRateHigh
        exp_alerts:
          - exp_labels: {severity: info, controller: op}
            exp_annotations:
              summary: op often gets 409 Conflict
              description: >-
                op has had over one conflict a second for 30 minutes, now 2.0. Without a finding, its retries get
                through. The controller dashboard shows the resources and reasons.
              runbook_url: http://localhost:19409/runbooks/ControllerConflictRateHigh.md
      - {eval_time: 55m, alertname: ControllerConflictRateHigh, exp_alerts: []}

  - name: many errors, beside a few
    interval: 1m
    input_series:
      - series: 'hotloop_reconcile_errors_total{cluster="eu",controller="op",source="logs"}'
        values: 0+120x40 4800x20
      - series: 'hotloop_reconcile_errors_total{cluster="us",controller="op",source="logs"}'
        values: 0+6x60
    alert_rule_test:
      - {eval_time: 25m, alertname: ControllerErrorRateHigh, exp_alerts: []}
      - eval_time: 40m
        alertname: ControllerErrorRateHigh
        exp_alerts:
          - exp_labels: {severity: info, cluster: eu, controller: op}
            exp_annotations:
              summary: op often fails to reconcile in cluster eu
              description: >-
                op has had over one reconcile error a second for 30 minutes, now 2.0. Without a finding, no one object
                keeps failing. Look in its log for a dependency that they share.
              runbook_url: http://localhost:19409/runbooks/ControllerErrorRateHigh.md
      - {eval_time: 55m, alertname: ControllerErrorRateHigh, exp_alerts: []}

  - name: a failing reconciler, beside an idle one that retries and a busy one that mostly succeeds
    interval: 1m
    input_series:
      - series: 'controller_runtime_reconcile_errors_total{job="op",controller="db"}'
        values: 0+45x30 1350x20
      - series: 'controller_runtime_reconcile_total{job="op",controller="db",result="error"}'
        values: 0+45x30 1350x20
      - series: 'controller_runtime_reconcile_total{job="op",controller="db",result="success"}'
        values: 0+15x50
      - series: 'controller_runtime_reconcile_errors_total{job="op",controller="idle"}'
        values: 0+1x50
      - series: 'controller_runtime_reconcile_total{job="op",controller="idle",result="error"}'
        values: 0+1x50
      - series: 'controller_runtime_reconcile_errors_total{job="op",controller="busy"}'
        values: 0+60x50
      - series: 'controller_runtime_reconcile_total{job="op",controller="busy",result="error"}'
        values: 0+60x50
      - series: 'controller_runtime_reconcile_total{job="op",controller="busy",result="success"}'
        values: 0+600x50
    alert_rule_test:
      - {eval_time: 10m, alertname: ControllerRuntimeErrorRatioHigh, exp_alerts: []}
      - eval_time: 25m
        alertname: ControllerRuntimeErrorRatioHigh
        exp_alerts:
          - exp_labels: {severity: warning, job: op, reconciler: db}
            exp_annotations:
              summary: Most reconciles of db in op fail
              description: >-
                By its own metrics, db in op has failed over half of its reconciles for 15 minutes, now 75%. Search its
                log for "Reconciler error", or pipe the log into `kube-hotloop analyze -` to learn which objects fail.
              runbook_url: http://localhost:19409/runbooks/ControllerRuntimeErrorRatioHigh.md
      - {eval_time: 45m, alertname: ControllerRuntimeErrorRatioHigh, exp_alerts: []}

  - name: reconcilers that requeue themselves, beside busy ones and timers
    interval: 1m
    input_series:
      # A quick pass. Its work queue counts the same requeues, and its Lease makes a few requests.
      - {series: 'controller_runtime_reconcile_total{job="quick",controller="db",result="requeue_after"}', values: 0+54000x30 1620000x20}
      - {series: 'workqueue_retries_total{job="quick",name="db"}', values: 0+54000x30 1620000x20}
      - {series: 'rest_client_requests_total{job="quick",code="200",method="PUT"}', values: 0+30x50}
      # A pass of 100 ms, back to back.
      - {series: 'controller_runtime_reconcile_total{job="slow",controller="db",result="requeue_after"}', values: 0+600x30 18000x20}
      - {series: 'workqueue_work_duration_seconds_sum{job="slow",name="db"}', values: 0+59x30 1770x20}
      # Written with client-go alone.
      - {series: 'workqueue_retries_total{job="bare",name="db"}', values: 0+6000x30 180000x20}
      # Woken by 200 events a second.
      - {series: 'controller_runtime_reconcile_total{job="busy",controller="db",result="success"}', values: 0+12000x50}
      - {series: 'controller_runtime_reconcile_total{job="busy",controller="db",result="requeue_after"}', values: 0x50}
      - {series: 'workqueue_work_duration_seconds_sum{job="busy",name="db"}', values: 0+59x50}
      # 6,000 objects polled each minute, with a write for each.
      - {series: 'controller_runtime_reconcile_total{job="poller",controller="db",result="requeue_after"}', values: 0+6000x50}
      - {series: 'workqueue_work_duration_seconds_sum{job="poller",name="db"}', values: 0+300x50}
      - {series: 'rest_client_requests_total{job="poller",code="200",method="PUT"}', values: 0+6000x50}
      # 1,200 objects checked in the cache each minute.
      - {series: 'controller_runtime_reconcile_total{job="timer",controller="db",result="requeue_after"}', values: 0+1200x50}
      - {series: 'workqueue_work_duration_seconds_sum{job="timer",name="db"}', values: 0+2x50}
    promql_expr_test:
      - expr: round(job_reconciler:requeues:rate5m{job="quick"})
        eval_time: 10m
        exp_samples: [{labels: '{job="quick",reconciler="db"}', value: 900}]
    alert_rule_test:
      - {eval_time: 10m, alertname: ControllerReconcileRateHigh, exp_alerts: []}
      - eval_time: 25m
        alertname: ControllerReconcileRateHigh
        exp_alerts:
          - exp_labels: {severity: info, job: quick, reconciler: db}
            exp_annotations:
              summary: db in quick keeps requeueing itself
              description: >-
                By its own metrics, db in quick has requeued itself without rest for 15 minutes, now 900 times a
                second, while it asks little of the API server. That burns CPU, and no finding can show it. Look in its
                settings and its objects for an interval that is close to zero.
              runbook_url: http://localhost:19409/runbooks/ControllerReconcileRateHigh.md
          - exp_labels: {severity: info, job: slow, reconciler: db}
            exp_annotations:
              summary: db in slow keeps requeueing itself
              description: >-
                By its own metrics, db in slow has requeued itself without rest for 15 minutes, now 10 times a
                second, while it asks little of the API server. That burns CPU, and no finding can show it. Look in its
                settings and its objects for an interval that is close to zero.
              runbook_url: http://localhost:19409/runbooks/ControllerReconcileRateHigh.md
          - exp_labels: {severity: info, job: bare, reconciler: db}
            exp_annotations:
              summary: db in bare keeps requeueing itself
              description: >-
                By its own metrics, db in bare has requeued itself without rest for 15 minutes, now 100 times a
                second, while it asks little of the API server. That burns CPU, and no finding can show it. Look in its
                settings and its objects for an interval that is close to zero.
              runbook_url: http://localhost:19409/runbooks/ControllerReconcileRateHigh.md
      - {eval_time: 45m, alertname: ControllerReconcileRateHigh, exp_alerts: []}
