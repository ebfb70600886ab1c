# A finding's alert outlives the process that reported it, until a successor has had time to see the fault again.
rule_files: [../rules.yaml]
tests:
  - name: a slow fight is described as it last was, and resolves if the new pod has not seen it in 90 minutes
    interval: 1m
    input_series:
      - {series: 'hotloop_build_info{instance="old"}', values: 1x10 stale}
      - {series: 'process_start_time_seconds{instance="old"}', values: 0x10 stale}
      - {series: 'hotloop_build_info{instance="new"}', values: _x12 1x100}
      - {series: 'process_start_time_seconds{instance="new"}', values: _x12 720x100}
      - {series: 'hotloop_finding_severity{instance="old",id="f1",kind="field_fight",controller="op",resource="services",namespace="shop"}', values: 1x10 stale}
      - {series: 'hotloop_finding_info{instance="old",id="f1",pattern="rivals",field=".spec.type"}', values: 1x10 stale}
      - {series: 'hotloop_finding_objects{instance="old",id="f1",namespace="shop",name="db"}', values: 3x10 stale}
      - {series: 'hotloop_finding_party{instance="old",id="f1",role="culprit",controller="op"}', values: 1x10 stale}
      - {series: 'hotloop_finding_party{instance="old",id="f1",role="culprit",controller="unknown"}', values: 1x4 stale}
      - {series: 'hotloop_finding_party{instance="old",id="f1",role="culprit",controller="rival"}', values: _x5 1x5 stale}
    alert_rule_test:
      - eval_time: 100m
        alertname: ControllerFieldFight
        exp_alerts:
          - exp_labels: {severity: warning, id: f1, kind: field_fight, controller: op, resource: services, namespace: shop}
            exp_annotations:
              summary: op is in a fight over services in namespace shop
              description: |-
                Writers keep undoing each other's change, so neither value holds.
                Not seen since the exporter restarted or went away. The alert stays until it has had time to look again.
                At fault: op, rival
                Objects: 3 services, such as shop/db
                Field: .spec.type
                Cause: different controllers want different values.
                What to do: Choose one owner for the field, and take it out of the other's manifest or settings.
                Evidence: the exporter's page /findings/f1, or `kube-hotloop explain services/db -n shop`
              runbook_url: http://localhost:19409/runbooks/ControllerFieldFight.md
      - {eval_time: 110m, alertname: ControllerFieldFight, exp_alerts: []}
    promql_expr_test:
      - eval_time: 100m
        expr: id:hotloop_reporter_start_time_seconds:min
        exp_samples: [{labels: 'id:hotloop_reporter_start_time_seconds:min{id="f1",pace="slow"}', value: 0}]
      - eval_time: 100m
        expr: sum(id:hotloop_finding_severity:max) + count(id:hotloop_alert_priority:topk)
        exp_samples: [{labels: '{}', value: 2}]

  - name: a container that restarts sees the fault again, and later sees it end
    interval: 1m
    input_series:
      - {series: 'hotloop_build_info{instance="a"}', values: 1x10 1x60}
      - {series: 'process_start_time_seconds{instance="a"}', values: 0x10 660x60}
      - {series: 'hotloop_finding_severity{instance="a",id="f1",kind="leader_flap",controller="op",resource="leases",namespace="shop",name="op"}', values: 1x10 stale _x28 1x5 stale}
    promql_expr_test:
      - {eval_time: 45m, expr: 'sum(count_over_time(ALERTS{id="f1"}[1h]))', exp_samples: [{labels: '{}', value: 46}]}
      - {eval_time: 52m, expr: 'ALERTS{id="f1"}', exp_samples: []}

  - name: a finding that a young process reports and resolves is not kept
    interval: 1m
    input_series:
      - {series: 'hotloop_build_info{instance="a"}', values: 1x20}
      - {series: 'process_start_time_seconds{instance="a"}', values: 0x20}
      - {series: 'hotloop_finding_severity{instance="a",id="f1",kind="leader_flap",controller="op",resource="leases",namespace="shop",name="op"}', values: 1x3 stale}
    promql_expr_test:
      - {eval_time: 3m, expr: 'count(ALERTS{id!=""})', exp_samples: [{labels: '{}', value: 1}]}
      - {eval_time: 10m, expr: 'count(ALERTS{id!=""})', exp_samples: []}

  - name: nor is one that a lasting replica resolves while the other restarts
    interval: 1m
    input_series:
      - {series: 'hotloop_build_info{instance="a"}', values: 1x20}
      - {series: 'process_start_time_seconds{instance="a"}', values: 0x20}
      - {series: 'hotloop_build_info{instance="b"}', values: 1x3 1x16}
      - {series: 'process_start_time_seconds{instance="b"}', values: 0x3 240x16}
      - {series: 'hotloop_finding_severity{instance="a",id="f1",kind="leader_flap",controller="op",resource="leases",namespace="shop",name="op"}', values: 1x3 stale}
      - {series: 'hotloop_finding_severity{instance="b",id="f1",kind="leader_flap",controller="op",resource="leases",namespace="shop",name="op"}', values: 1x3 stale}
    promql_expr_test:
      - {eval_time: 3m, expr: 'count(ALERTS{id!=""})', exp_samples: [{labels: '{}', value: 1}]}
      - {eval_time: 10m, expr: 'count(ALERTS{id!=""})', exp_samples: []}

  - name: a fast fault gets five minutes, so an ignore rule soon takes effect
    interval: 1m
    input_series:
      - {series: 'hotloop_build_info{instance="a"}', values: 1x10 1x20}
      - {series: 'process_start_time_seconds{instance="a"}', values: 0x10 660x20}
      - {series: 'hotloop_finding_severity{instance="a",id="f1",kind="hot_loop",controller="op",resource="pods",namespace="shop",name="web"}', values: 1x10 stale}
      - {series: 'hotloop_object_bumps_per_second{instance="a",controller="op",resource="pods",namespace="shop",name="web"}', values: 5x30}
      - {series: 'hotloop_finding_severity{instance="a",id="f2",kind="noop_writes",controller="op",resource="pods",namespace="shop",name="db"}', values: 1x10 stale}
    promql_expr_test:
      - {eval_time: 20m, expr: 'count(ALERTS{id!=""})', exp_samples: [{labels: '{}', value: 2}]}
      - {eval_time: 23m, expr: 'count(ALERTS{id!=""})', exp_samples: []}

  - name: a successor that is blind resolves nothing
    interval: 1m
    input_series:
      - {series: 'hotloop_build_info{instance="a"}', values: 1x10 1x120}
      - {series: 'process_start_time_seconds{instance="a"}', values: 0x10 660x120}
      - {series: 'hotloop_coverage{instance="a",state="blind"}', values: 0x10 1x120}
      - {series: 'hotloop_finding_severity{instance="a",id="f1",kind="leader_flap",controller="op",resource="leases",namespace="shop",name="op"}', values: 1x10 stale}
    promql_expr_test:
      - {eval_time: 130m, expr: 'count(ALERTS{id!=""})', exp_samples: [{labels: '{}', value: 1}]}

  - name: a pause of 90 s, and one of ten minutes, leave no gap
    interval: 30s
    input_series:
      - {series: 'hotloop_build_info{instance="a"}', values: 1x9 stale _x2 1x9 stale _x19 1x20}
      - {series: 'process_start_time_seconds{instance="a"}', values: 0x9 stale _x2 0x9 stale _x19 0x20}
      - {series: 'hotloop_finding_severity{instance="a",id="f1",kind="leader_flap",controller="op",resource="leases",namespace="shop",name="op"}', values: 1x9 stale _x2 1x9 stale _x19 1x20}
    promql_expr_test:
      # Without keep_firing_for, which some rulers lack.
      - {eval_time: 30m, expr: 'sum(count_over_time(id:hotloop_finding_severity:max[1h]))', exp_samples: [{labels: '{}', value: 31}]}
      - {eval_time: 30m, expr: 'sum(count_over_time(ALERTS{id="f1"}[1h]))', exp_samples: [{labels: '{}', value: 31}]}

  - name: an exporter that was removed leaves no alert behind for ever
    interval: 1m
    input_series:
      - {series: 'hotloop_build_info{instance="a"}', values: 1x5 stale}
      - {series: 'process_start_time_seconds{instance="a"}', values: 0x5 stale}
      - {series: 'hotloop_finding_severity{instance="a",id="f1",kind="leader_flap",controller="op",resource="leases",namespace="shop",name="op"}', values: 1x5 stale}
    promql_expr_test:
      - {eval_time: 90m, expr: 'count(ALERTS{id!=""})', exp_samples: [{labels: '{}', value: 1}]}
      - {eval_time: 105m, expr: 'count(ALERTS{id!=""})', exp_samples: []}
