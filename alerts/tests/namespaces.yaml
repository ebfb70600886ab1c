# The exporter runs in `monitoring`. Its findings are in another namespace, in its own, in none, in several, and on
# several cluster-scoped objects.
rule_files: [../rules.yaml]
tests:
  - name: with honor_labels
    interval: 1m
    input_series:
      - {series: 'hotloop_scrape_info{namespace=""}', values: 1x5}
      - {series: 'hotloop_finding_severity{id="f1",kind="leader_flap",controller="op",resource="locks",namespace="shop",name="a"}', values: 1x5}
      - {series: 'hotloop_finding_severity{id="f2",kind="leader_flap",controller="op",resource="locks",namespace="monitoring",name="a"}', values: 1x5}
      - {series: 'hotloop_finding_severity{id="f3",kind="leader_flap",controller="op",resource="locks",namespace="",name="a"}', values: 1x5}
      - {series: 'hotloop_finding_severity{id="f4",kind="leader_flap",controller="op",resource="locks",namespace="",name="a"}', values: 1x5}
      - {series: 'hotloop_finding_severity{id="f5",kind="leader_flap",controller="op",resource="locks",namespace="",name=""}', values: 1x5}
      - {series: 'hotloop_finding_objects{id="f4",namespace="bank",name="a"}', values: 2x5}
      - {series: 'hotloop_finding_objects{id="f5",namespace="",name="b"}', values: 2x5}
    alert_rule_test: &alerts
      - eval_time: 5m
        alertname: ControllerLeaderFlap
        exp_alerts:
          - exp_labels: {severity: warning, id: f1, kind: leader_flap, controller: op, resource: locks, namespace: shop, name: a}
            exp_annotations:
              summary: op keeps changing leader on the lock locks shop/a
              description: |-
                Each new leader starts from nothing, so little work gets done.
                At fault: op
                Object: locks shop/a
                What to do: Check the controller's pods for restarts, OOM kills and CPU throttling, then the API server's latency. A longer lease duration and renew deadline buy time.
                Evidence: the exporter's page /findings/f1, or `kube-hotloop explain locks/a -n shop`
              runbook_url: http://localhost:19409/runbooks/ControllerLeaderFlap.md
          - exp_labels: {severity: warning, id: f2, kind: leader_flap, controller: op, resource: locks, namespace: monitoring, name: a}
            exp_annotations:
              summary: op keeps changing leader on the lock locks monitoring/a
              description: |-
                Each new leader starts from nothing, so little work gets done.
                At fault: op
                Object: locks monitoring/a
                What to do: Check the controller's pods for restarts, OOM kills and CPU throttling, then the API server's latency. A longer lease duration and renew deadline buy time.
                Evidence: the exporter's page /findings/f2, or `kube-hotloop explain locks/a -n monitoring`
              runbook_url: http://localhost:19409/runbooks/ControllerLeaderFlap.md
          - exp_labels: {severity: warning, id: f3, kind: leader_flap, controller: op, resource: locks, name: a}
            exp_annotations:
              summary: op keeps changing leader on the lock locks a
              description: |-
                Each new leader starts from nothing, so little work gets done.
                At fault: op
                Object: locks a
                What to do: Check the controller's pods for restarts, OOM kills and CPU throttling, then the API server's latency. A longer lease duration and renew deadline buy time.
                Evidence: the exporter's page /findings/f3, or `kube-hotloop explain locks/a`
              runbook_url: http://localhost:19409/runbooks/ControllerLeaderFlap.md
          - exp_labels: {severity: warning, id: f4, kind: leader_flap, controller: op, resource: locks, name: a}
            exp_annotations:
              summary: op keeps changing leader on the lock locks a
              description: |-
                Each new leader starts from nothing, so little work gets done.
                At fault: op
                Objects: 2 locks, such as bank/a
                What to do: Check the controller's pods for restarts, OOM kills and CPU throttling, then the API server's latency. A longer lease duration and renew deadline buy time.
                Evidence: the exporter's page /findings/f4, or `kube-hotloop explain locks/a -n bank`
              runbook_url: http://localhost:19409/runbooks/ControllerLeaderFlap.md
          - exp_labels: {severity: warning, id: f5, kind: leader_flap, controller: op, resource: locks}
            exp_annotations:
              summary: op keeps changing leader on the lock locks
              description: |-
                Each new leader starts from nothing, so little work gets done.
                At fault: op
                Objects: 2 locks, such as b
                What to do: Check the controller's pods for restarts, OOM kills and CPU throttling, then the API server's latency. A longer lease duration and renew deadline buy time.
                Evidence: the exporter's page /findings/f5, or `kube-hotloop explain locks/b`
              runbook_url: http://localhost:19409/runbooks/ControllerLeaderFlap.md

  - name: without it, the alerts are the same
    interval: 1m
    input_series:
      - {series: 'hotloop_scrape_info{namespace="monitoring"}', values: 1x5}
      - {series: 'hotloop_finding_severity{id="f1",kind="leader_flap",controller="op",resource="locks",namespace="monitoring",exported_namespace="shop",name="a"}', values: 1x5}
      - {series: 'hotloop_finding_severity{id="f2",kind="leader_flap",controller="op",resource="locks",namespace="monitoring",exported_namespace="monitoring",name="a"}', values: 1x5}
      - {series: 'hotloop_finding_severity{id="f3",kind="leader_flap",controller="op",resource="locks",namespace="monitoring",exported_namespace="",name="a"}', values: 1x5}
      - {series: 'hotloop_finding_severity{id="f4",kind="leader_flap",controller="op",resource="locks",namespace="monitoring",exported_namespace="",name="a"}', values: 1x5}
      - {series: 'hotloop_finding_severity{id="f5",kind="leader_flap",controller="op",resource="locks",namespace="monitoring",exported_namespace="",name=""}', values: 1x5}
      - {series: 'hotloop_finding_objects{id="f4",namespace="monitoring",exported_namespace="bank",name="a"}', values: 2x5}
      - {series: 'hotloop_finding_objects{id="f5",namespace="monitoring",exported_namespace="",name="b"}', values: 2x5}
    alert_rule_test: *alerts
