# Every rule that is not about a finding. generate.py fills in each <<name>>, and adds each alert's runbook_url.
- name: kube-hotloop.rates
  rules:
    # Replicas see the same writes, and sources the same failures, so the largest figure stands and not the sum.
    - record: controller:hotloop_bumps:rate5m
      expr: |-
        max by (cluster, controller) (
          sum without (resource, change) (rate(hotloop_resource_version_bumps_total[5m]))
        )
    - record: controller:hotloop_conflicts:rate5m
      expr: |-
        max by (cluster, controller) (
          sum without (reconciler, resource, reason) (rate(hotloop_conflicts_total[5m]))
        )
    - record: controller:hotloop_reconcile_errors:rate5m
      expr: |-
        max by (cluster, controller) (
          sum without (reconciler) (rate(hotloop_reconcile_errors_total[5m]))
        )

    # Heartbeats, Events and the built-in controllers grow with the cluster, so no one threshold fits them.
    - alert: ControllerWriteRateHigh
      expr: |-
        max by (cluster, controller) (
          sum without (resource, change) (
            rate(hotloop_resource_version_bumps_total{
              controller!~"<<built_in>>|unknown|other",
              resource!~"leases.coordination.k8s.io|events|events.events.k8s.io"
            }[5m])
          )
        ) > 10
      for: 30m
      keep_firing_for: 5m
      labels: {severity: info}
      annotations:
        summary: '{{ $labels.controller }} writes a lot<<cluster>>'
        description: >-
          {{ $labels.controller }} has stored over 10 writes a second for 30 minutes, now {{ printf "%.1f" $value }}.
          Without a finding, this is load and may be honest work. See what it writes with `kube-hotloop top -A`.
    - alert: ControllerConflictRateHigh
      expr: controller:hotloop_conflicts:rate5m{controller!~"<<built_in>>|unknown|other"} > 1
      for: 30m
      keep_firing_for: 5m
      labels: {severity: info}
      annotations:
        summary: '{{ $labels.controller }} often gets 409 Conflict<<cluster>>'
        description: >-
          {{ $labels.controller }} has had over one conflict a second for 30 minutes, now {{ printf "%.1f" $value }}.
          Without a finding, its retries get through. The controller dashboard shows the resources and reasons.
    - alert: ControllerErrorRateHigh
      expr: controller:hotloop_reconcile_errors:rate5m{controller!~"unknown|other"} > 1
      for: 30m
      keep_firing_for: 5m
      labels: {severity: info}
      annotations:
        summary: '{{ $labels.controller }} often fails to reconcile<<cluster>>'
        description: >-
          {{ $labels.controller }} has had over one reconcile error a second for 30 minutes, now {{ printf "%.1f" $value }}.
          Without a finding, no one object keeps failing. Look in its log for a dependency that they share.

# Over metrics that other programs export. Here replicas each do their own work, so they add up.
- name: kube-hotloop.third-party
  rules:
    - record: job_reconciler:controller_runtime_reconcile_errors:rate5m
      expr: |-
        sum by (cluster, job, reconciler) (
          label_replace(rate(controller_runtime_reconcile_errors_total[5m]), "reconciler", "$1", "controller", "(.*)")
        )
    - record: job:rest_client_409s:rate5m
      expr: sum by (cluster, job) (rate(rest_client_requests_total{code="409"}[5m]))
    # Only controller-runtime tells a requeue from an error. A bare work queue counts both as retries.
    - record: job_reconciler:requeues:rate5m
      expr: |-
        sum by (cluster, job, reconciler) (
          label_replace(rate(controller_runtime_reconcile_total{result=~"requeue|requeue_after"}[5m]), "reconciler", "$1", "controller", "(.*)")
        )
        or
        sum by (cluster, job, reconciler) (label_replace(rate(workqueue_retries_total[5m]), "reconciler", "$1", "name", "(.*)"))
    # `resource` is spelled as the exporter spells it: pods, deployments.apps.
    - record: resource:apiserver_409s:rate5m
      expr: |-
        sum by (cluster, resource) (
          label_replace(
            label_join(rate(apiserver_request_total{code="409"}[5m]), "resource", ".", "resource", "group"),
            "resource", "$1", "resource", "(.*)[.]"
          )
        )

    # The floor keeps an idle reconciler, whose one retry is all its work, from reading as 100% broken.
    - alert: ControllerRuntimeErrorRatioHigh
      expr: |-
        (job_reconciler:controller_runtime_reconcile_errors:rate5m > 0.1)
        / on (cluster, job, reconciler)
        sum by (cluster, job, reconciler) (
          label_replace(rate(controller_runtime_reconcile_total[5m]), "reconciler", "$1", "controller", "(.*)")
        ) > 0.5
      for: 15m
      keep_firing_for: 5m
      labels: {severity: warning}
      annotations:
        summary: 'Most reconciles of {{ $labels.reconciler }} in {{ $labels.job }} fail<<cluster>>'
        description: >-
          By its own metrics, {{ $labels.reconciler }} in {{ $labels.job }} has failed over half of its reconciles for
          15 minutes, now {{ humanizePercentage $value }}. Search its log for "Reconciler error", or pipe the log
          into `kube-hotloop analyze -` to learn which objects fail.
    # A quick pass shows as a high rate, and a slower one as a worker that never rests. Honest work makes requests.
    - alert: ControllerReconcileRateHigh
      expr: |-
        (
          job_reconciler:requeues:rate5m > 50
          or
          job_reconciler:requeues:rate5m > 5
          and on (cluster, job, reconciler)
          sum by (cluster, job, reconciler) (
            label_replace(rate(workqueue_work_duration_seconds_sum[5m]), "reconciler", "$1", "name", "(.*)")
          ) > 0.8
        )
        unless
        job_reconciler:requeues:rate5m < on (cluster, job) group_left () 3 * sum by (cluster, job) (rate(rest_client_requests_total[5m]))
      for: 15m
      keep_firing_for: 5m
      labels: {severity: info}
      annotations:
        summary: '{{ $labels.reconciler }} in {{ $labels.job }} keeps requeueing itself<<cluster>>'
        description: >-
          By its own metrics, {{ $labels.reconciler }} in {{ $labels.job }} has requeued itself without rest for 15 minutes,
          now {{ printf "%.0f" $value }} times a second, while it asks little of the API server. That burns CPU, and no
          finding can show it. Look in its settings and its objects for an interval that is close to zero.

# No rule here depends on the name of the scrape job, and one healthy replica is enough.
- name: kube-hotloop.exporter
  rules:
    - alert: KubeHotloopDown
      expr: |-
        (group by (cluster) (last_over_time(hotloop_build_info[1d])) unless group by (cluster) (hotloop_build_info))
        or absent_over_time(hotloop_build_info[1d])
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: 'kube-hotloop is not being scraped<<cluster>>'
        description: >-
          Prometheus gets no metrics from kube-hotloop, so no loop is reported, and alerts that resolve now may not
          be fixed. Check `kubectl get pods -A -l app.kubernetes.io/name=kube-hotloop`, then Prometheus's targets.
    - alert: KubeHotloopRestarting
      expr: |-
        max by (cluster) (changes(process_start_time_seconds[1h]) and on (cluster, job, instance) last_over_time(hotloop_build_info[1h])) > 3
      labels: {severity: warning}
      annotations:
        summary: 'kube-hotloop keeps restarting<<cluster>>'
        description: >-
          kube-hotloop restarted {{ $value }} times in an hour. Each start lists the whole cluster and forgets slow loops.
          If `kubectl describe pods -A -l app.kubernetes.io/name=kube-hotloop` shows OOMKilled, raise its memory limit.
    - alert: KubeHotloopSourceDown
      expr: max by (cluster, source) (hotloop_source_up) == 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: 'kube-hotloop has lost its {{ $labels.source }} source<<cluster>>'
        description: >-
          The {{ $labels.source }} source has been down for 15 minutes. Faults that only it shows go unseen, and findings
          that rest on it cannot resolve. The exporter's page and its log give the cause.
    # A forbidden resource is a choice, but all of them forbidden is not. When the whole source is down, that alert says so.
    - alert: KubeHotloopWatchingNothing
      expr: |-
        max by (cluster) (hotloop_resource_watch_up) == 0
        unless on (cluster) max by (cluster) (hotloop_source_up{source="watch"}) == 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: 'kube-hotloop watches no resource<<cluster>>'
        description: >-
          Every resource is forbidden or failing, so silence from kube-hotloop means nothing.
          Check that its ClusterRoleBinding exists and names the ServiceAccount of its pod.
    - alert: KubeHotloopWatchFailing
      expr: |-
        count by (cluster) (
          group by (cluster, resource) (hotloop_resource_watch_up{reason="error"})
          unless on (cluster, resource) hotloop_resource_watch_up == 1
        )
        unless on (cluster) max by (cluster) (hotloop_source_up{source="watch"}) == 0
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: 'kube-hotloop cannot watch some resources<<cluster>>'
        description: >-
          Loops go unseen on
          {{ range $i, $failing := printf "group by (resource) (hotloop_resource_watch_up{reason='error',cluster=%q} unless on (cluster, resource) hotloop_resource_watch_up == 1)" $labels.cluster | query | sortByLabel "resource" -}}
          {{ if lt $i 5 }}{{ if $i }}, {{ end }}{{ $failing.Labels.resource }}{{ else if eq $i 5 }} and more{{ end }}{{ end }}
          ({{ $value }} in all). The usual cause is a broken conversion webhook or aggregated API:
          `kubectl get RESOURCE -A` shows the same error.
    - alert: KubeHotloopLagging
      expr: min by (cluster) (hotloop_lag_seconds) > 120
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: 'kube-hotloop is falling behind<<cluster>>'
        description: >-
          kube-hotloop is {{ humanizeDuration $value }} behind its input, so findings come late and do not resolve.
          Give it more CPU, or exclude the busiest resources in its config.
    # Refused strangers and the odd damaged line lose nothing that matters. Overload does.
    - alert: KubeHotloopDroppingInput
      expr: min by (cluster, source) (rate(hotloop_input_skipped_total{reason="overload"}[5m])) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: 'kube-hotloop is dropping {{ $labels.source }} input<<cluster>>'
        description: >-
          For 15 minutes kube-hotloop has dropped {{ $labels.source }} input that it had no room for, now
          {{ printf "%.1f" $value }} entries a second, so its counts are too low. Give it more CPU, or send it less.
    # The gauge stays at 1 for ten minutes after a loss. The rules' own bound on alerts counts as a table too.
    - alert: KubeHotloopOverCapacity
      expr: |-
        min by (cluster, table) (hotloop_over_capacity) == 1
        or
        label_replace(
          count by (cluster) (id:hotloop_finding_severity:max unless on (cluster, id) id:hotloop_alert_priority:topk),
          "table", "alerts", "", ""
        )
      for: 5m
      keep_firing_for: 10m
      labels: {severity: warning}
      annotations:
        summary: 'kube-hotloop has no room left in its {{ $labels.table }} table<<cluster>>'
        description: >-
          {{ if eq $labels.table "alerts" -}}
          There are too many findings for each to have an alert, and {{ $value }} have none. The exporter's page lists them all.
          {{- else -}}
          kube-hotloop had to turn away or forget something that may have been a fault, so its silence is no all-clear.
          Deal with the findings that it has, raise its memory limit, or exclude the largest resources in its config.
          {{- end }}
    - alert: KubeHotloopDroppingSeries
      expr: max by (cluster) (rate(hotloop_series_dropped_total[15m])) > 0
      for: 30m
      labels: {severity: info}
      annotations:
        summary: 'kube-hotloop has reached its limit on series<<cluster>>'
        description: >-
          New controllers are counted under `other`. The usual cause is a program that makes up a new field manager
          name for each run: give those names one alias in the config.
