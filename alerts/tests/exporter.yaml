rule_files: [../rules.yaml]
tests:
  - name: one cluster loses its only replica, and another one of two
    interval: 1m
    input_series:
      - series: 'hotloop_build_info{cluster="eu",instance="a"}'
        values: 1x5 stale _x14 1x5
      - series: 'hotloop_build_info{cluster="us",instance="a"}'
        values: 1x5 stale
      - series: 'hotloop_build_info{cluster="us",instance="b"}'
        values: 1x30
    alert_rule_test:
      - {eval_time: 9m, alertname: KubeHotloopDown, exp_alerts: []}
      - eval_time: 15m
        alertname: KubeHotloopDown
        exp_alerts:
          - exp_labels: {severity: warning, cluster: eu}
            exp_annotations:
              summary: kube-hotloop is not being scraped in cluster eu
              description: >-
                Prometheus gets no metrics from kube-hotloop, so no loop is reported, and alerts that resolve now may
                not be fixed. Check `kubectl get pods -A -l app.kubernetes.io/name=kube-hotloop`, then Prometheus's
                targets.
              runbook_url: http://localhost:19409/runbooks/KubeHotloopDown.md
      - {eval_time: 22m, alertname: KubeHotloopDown, exp_alerts: []}

  - name: the exporter was never scraped
    interval: 1m
    input_series:
      - series: 'hotloop_build_info{instance="a"}'
        values: _x10 1x5
    alert_rule_test:
      - {eval_time: 3m, alertname: KubeHotloopDown, exp_alerts: []}
      - eval_time: 8m
        alertname: KubeHotloopDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: kube-hotloop is not being scraped
              description: >-
                Prometheus gets no metrics from kube-hotloop, so no loop is reported, and alerts that resolve now may
                not be fixed. Check `kubectl get pods -A -l app.kubernetes.io/name=kube-hotloop`, then Prometheus's
                targets.
              runbook_url: http://localhost:19409/runbooks/KubeHotloopDown.md
      - {eval_time: 11m, alertname: KubeHotloopDown, exp_alerts: []}

  - name: the exporter keeps restarting, as does a program that is none of our business
    interval: 1m
    input_series:
      - series: 'hotloop_build_info{job="kube-hotloop",instance="a"}'
        values: 1x90
      - series: 'process_start_time_seconds{job="kube-hotloop",instance="a"}'
        values: 0x4 300x4 600x4 900x4 1200x70
      - series: 'process_start_time_seconds{job="app",instance="b"}'
        values: 0+60x90
    alert_rule_test:
      - {eval_time: 17m, alertname: KubeHotloopRestarting, exp_alerts: []}
      - eval_time: 22m
        alertname: KubeHotloopRestarting
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: kube-hotloop keeps restarting
              description: >-
                kube-hotloop restarted 4 times in an hour. Each start lists the whole cluster and forgets slow loops. If
                `kubectl describe pods -A -l app.kubernetes.io/name=kube-hotloop` shows OOMKilled, raise its memory
                limit.
              runbook_url: http://localhost:19409/runbooks/KubeHotloopRestarting.md
      - {eval_time: 70m, alertname: KubeHotloopRestarting, exp_alerts: []}

  - name: one source is down on both replicas, and another on one
    interval: 1m
    input_series:
      - series: 'hotloop_source_up{instance="a",source="logs"}'
        values: 0x20 1x5
      - series: 'hotloop_source_up{instance="b",source="logs"}'
        values: 0x25
      - series: 'hotloop_source_up{instance="a",source="watch"}'
        values: 0x25
      - series: 'hotloop_source_up{instance="b",source="watch"}'
        values: 1x25
    alert_rule_test:
      - {eval_time: 10m, alertname: KubeHotloopSourceDown, exp_alerts: []}
      - eval_time: 18m
        alertname: KubeHotloopSourceDown
        exp_alerts:
          - exp_labels: {severity: warning, source: logs}
            exp_annotations:
              summary: kube-hotloop has lost its logs source
              description: >-
                The logs source has been down for 15 minutes. Faults that only it shows go unseen, and findings that
                rest on it cannot resolve. The exporter's page and its log give the cause.
              runbook_url: http://localhost:19409/runbooks/KubeHotloopSourceDown.md
      - {eval_time: 22m, alertname: KubeHotloopSourceDown, exp_alerts: []}

  - name: everything is forbidden in one cluster, and something in another
    interval: 1m
    input_series:
      - series: 'hotloop_resource_watch_up{cluster="eu",resource="pods",reason="forbidden"}'
        values: 0x20 stale
      - series: 'hotloop_resource_watch_up{cluster="eu",resource="pods",reason="ok"}'
        values: _x21 1x5
      - series: 'hotloop_resource_watch_up{cluster="us",resource="pods",reason="ok"}'
        values: 1x25
      - series: 'hotloop_resource_watch_up{cluster="us",resource="widgets.example.org",reason="forbidden"}'
        values: 0x25
      - series: 'hotloop_resource_watch_up{cluster="away",resource="pods",reason="error"}'
        values: 0x25
      - series: 'hotloop_source_up{cluster="away",source="watch"}'
        values: 0x25
    alert_rule_test:
      - {eval_time: 10m, alertname: KubeHotloopWatchingNothing, exp_alerts: []}
      - eval_time: 18m
        alertname: KubeHotloopWatchingNothing
        exp_alerts:
          - exp_labels: {severity: warning, cluster: eu}
            exp_annotations:
              summary: kube-hotloop watches no resource in cluster eu
              description: >-
                Every resource is forbidden or failing, so silence from kube-hotloop means nothing. Check that its
                ClusterRoleBinding exists and names the ServiceAccount of its pod.
              runbook_url: http://localhost:19409/runbooks/KubeHotloopWatchingNothing.md
      - {eval_time: 22m, alertname: KubeHotloopWatchingNothing, exp_alerts: []}

  - name: two resources fail; a forbidden one, one that a replica watches and a cluster that is away do not count
    interval: 1m
    input_series:
      - series: 'hotloop_resource_watch_up{instance="a",resource="b.example.org",reason="error"}'
        values: 0x40 stale
      - series: 'hotloop_resource_watch_up{instance="a",resource="a.example.org",reason="error"}'
        values: 0x40 stale
      - series: 'hotloop_resource_watch_up{instance="a",resource="c.example.org",reason="forbidden"}'
        values: 0x45
      - series: 'hotloop_resource_watch_up{instance="a",resource="pods",reason="error"}'
        values: 0x45
      - series: 'hotloop_resource_watch_up{instance="b",resource="pods",reason="ok"}'
        values: 1x45
      - series: 'hotloop_resource_watch_up{cluster="away",resource="pods",reason="error"}'
        values: 0x45
      - series: 'hotloop_source_up{cluster="away",source="watch"}'
        values: 0x45
    alert_rule_test:
      - {eval_time: 25m, alertname: KubeHotloopWatchFailing, exp_alerts: []}
      - eval_time: 35m
        alertname: KubeHotloopWatchFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: kube-hotloop cannot watch some resources
              description: >-
                Loops go unseen on a.example.org, b.example.org (2 in all). The usual cause is a broken conversion
                webhook or aggregated API: `kubectl get RESOURCE -A` shows the same error.
              runbook_url: http://localhost:19409/runbooks/KubeHotloopWatchFailing.md
      - {eval_time: 42m, alertname: KubeHotloopWatchFailing, exp_alerts: []}

  - name: both replicas lag, until one catches up
    interval: 1m
    input_series:
      - series: 'hotloop_lag_seconds{instance="a"}'
        values: 200x20 1x5
      - series: 'hotloop_lag_seconds{instance="b"}'
        values: 400x25
    alert_rule_test:
      - {eval_time: 10m, alertname: KubeHotloopLagging, exp_alerts: []}
      - eval_time: 18m
        alertname: KubeHotloopLagging
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: kube-hotloop is falling behind
              description: >-
                kube-hotloop is 3m 20s behind its input, so findings come late and do not resolve. Give it more CPU, or
                exclude the busiest resources in its config.
              runbook_url: http://localhost:19409/runbooks/KubeHotloopLagging.md
      - {eval_time: 22m, alertname: KubeHotloopLagging, exp_alerts: []}

  - name: an audit flood, beside damaged lines and refused strangers
    interval: 1m
    input_series:
      - series: 'hotloop_input_skipped_total{source="audit",reason="overload"}'
        values: 0+600x20 12000x10
      - series: 'hotloop_input_skipped_total{source="audit",reason="unauthorized"}'
        values: 0+60x30
      - series: 'hotloop_input_skipped_total{source="logs",reason="malformed"}'
        values: 0+60x30
    alert_rule_test:
      - {eval_time: 10m, alertname: KubeHotloopDroppingInput, exp_alerts: []}
      - eval_time: 18m
        alertname: KubeHotloopDroppingInput
        exp_alerts:
          - exp_labels: {severity: warning, source: audit}
            exp_annotations:
              summary: kube-hotloop is dropping audit input
              description: >-
                For 15 minutes kube-hotloop has dropped audit input that it had no room for, now 10.0 entries a second,
                so its counts are too low. Give it more CPU, or send it less.
              runbook_url: http://localhost:19409/runbooks/KubeHotloopDroppingInput.md
      - {eval_time: 28m, alertname: KubeHotloopDroppingInput, exp_alerts: []}

  - name: series keep folding
    interval: 1m
    input_series:
      - series: 'hotloop_series_dropped_total'
        values: 0+5x40 200x20
    alert_rule_test:
      - {eval_time: 25m, alertname: KubeHotloopDroppingSeries, exp_alerts: []}
      - eval_time: 35m
        alertname: KubeHotloopDroppingSeries
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: kube-hotloop has reached its limit on series
              description: >-
                New controllers are counted under `other`. The usual cause is a program that makes up a new field
                manager name for each run: give those names one alias in the config.
              runbook_url: http://localhost:19409/runbooks/KubeHotloopDroppingSeries.md
      - {eval_time: 58m, alertname: KubeHotloopDroppingSeries, exp_alerts: []}

  - name: a table that loses what matters, beside one that another replica has room in
    interval: 1m
    input_series:
      - {series: 'hotloop_over_capacity{instance="a",table="histories"}', values: 0x4 1x9 0x20}
      - {series: 'hotloop_over_capacity{instance="b",table="histories"}', values: 0x4 1x9 0x20}
      - {series: 'hotloop_over_capacity{instance="a",table="locks"}', values: 1x35}
      - {series: 'hotloop_over_capacity{instance="b",table="locks"}', values: 0x35}
    alert_rule_test:
      - {eval_time: 4m, alertname: KubeHotloopOverCapacity, exp_alerts: []}
      - eval_time: 12m
        alertname: KubeHotloopOverCapacity
        exp_alerts:
          - exp_labels: {severity: warning, table: histories}
            exp_annotations:
              summary: kube-hotloop has no room left in its histories table
              description: >-
                kube-hotloop had to turn away or forget something that may have been a fault, so its silence is no
                all-clear. Deal with the findings that it has, raise its memory limit, or exclude the largest resources
                in its config.
              runbook_url: http://localhost:19409/runbooks/KubeHotloopOverCapacity.md
      - {eval_time: 30m, alertname: KubeHotloopOverCapacity, exp_alerts: []}
