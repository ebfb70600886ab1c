# Each kind is silent at info, warns, escalates without resolving the warning, and resolves.
rule_files: [../rules.yaml]
tests:
  - name: hot_loop
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="f0",kind="hot_loop",controller="cert-operator",resource="certificates.example.org",namespace="shop",name="web"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="f0",pattern="timestamps",field=".status.lastChecked"}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="f0",role="culprit",controller="cert-operator"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerHotLoop, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerHotLoop
        exp_alerts:
          - &hot_loop
            exp_labels: {severity: warning, <<: &hot_loop_labels {id: f0, kind: hot_loop, controller: cert-operator, resource: certificates.example.org, namespace: shop, name: web}}
            exp_annotations:
              summary: &hot_loop_summary cert-operator is in a hot loop on certificates.example.org shop/web
              description: |-
                The object is rewritten again and again, and never settles.
                At fault: cert-operator
                Object: certificates.example.org shop/web
                Field: .status.lastChecked
                Cause: only timestamps change.
                What to do: If pods are being replaced or the API server suffers, pause the object or scale the controller to zero; a restart rarely helps. Its author must write only when something has really changed.
                Evidence: the exporter's page /findings/f0, or `kube-hotloop explain certificates.example.org/web -n shop`
              runbook_url: &hot_loop_runbook http://localhost:19409/runbooks/ControllerHotLoop.md
      - eval_time: 7m
        alertname: ControllerHotLoop
        exp_alerts:
          - *hot_loop
          - exp_labels: {<<: *hot_loop_labels, severity: critical}
            exp_annotations:
              summary: *hot_loop_summary
              runbook_url: *hot_loop_runbook
              description: |-
                The object is rewritten again and again, and never settles.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: cert-operator
                Object: certificates.example.org shop/web
                Field: .status.lastChecked
                Cause: only timestamps change.
                What to do: If pods are being replaced or the API server suffers, pause the object or scale the controller to zero; a restart rarely helps. Its author must write only when something has really changed.
                Evidence: the exporter's page /findings/f0, or `kube-hotloop explain certificates.example.org/web -n shop`
      - {eval_time: 15m, alertname: ControllerHotLoop, exp_alerts: []}

  - name: field_fight
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="f1",kind="field_fight",controller="argocd-controller",resource="deployments.apps",namespace="shop",name="web"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="f1",pattern="rivals",field=".spec.replicas"}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="f1",role="culprit",controller="argocd-controller"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerFieldFight, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerFieldFight
        exp_alerts:
          - &field_fight
            exp_labels: {severity: warning, <<: &field_fight_labels {id: f1, kind: field_fight, controller: argocd-controller, resource: deployments.apps, namespace: shop, name: web}}
            exp_annotations:
              summary: &field_fight_summary argocd-controller is in a fight over deployments.apps shop/web
              description: |-
                Writers keep undoing each other's change, so neither value holds.
                At fault: argocd-controller
                Object: deployments.apps shop/web
                Field: .spec.replicas
                Cause: different controllers want different values.
                What to do: Choose one owner for the field, and take it out of the other's manifest or settings.
                Evidence: the exporter's page /findings/f1, or `kube-hotloop explain deployments.apps/web -n shop`
              runbook_url: &field_fight_runbook http://localhost:19409/runbooks/ControllerFieldFight.md
      - eval_time: 7m
        alertname: ControllerFieldFight
        exp_alerts:
          - *field_fight
          - exp_labels: {<<: *field_fight_labels, severity: critical}
            exp_annotations:
              summary: *field_fight_summary
              runbook_url: *field_fight_runbook
              description: |-
                Writers keep undoing each other's change, so neither value holds.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: argocd-controller
                Object: deployments.apps shop/web
                Field: .spec.replicas
                Cause: different controllers want different values.
                What to do: Choose one owner for the field, and take it out of the other's manifest or settings.
                Evidence: the exporter's page /findings/f1, or `kube-hotloop explain deployments.apps/web -n shop`
      - {eval_time: 15m, alertname: ControllerFieldFight, exp_alerts: []}

  - name: recreate_loop
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="f2",kind="recreate_loop",controller="db-operator",resource="statefulsets.apps",namespace="shop",name="db"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="f2",pattern="same_name",field=""}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="f2",role="culprit",controller="db-operator"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerRecreateLoop, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerRecreateLoop
        exp_alerts:
          - &recreate_loop
            exp_labels: {severity: warning, <<: &recreate_loop_labels {id: f2, kind: recreate_loop, controller: db-operator, resource: statefulsets.apps, namespace: shop, name: db}}
            exp_annotations:
              summary: &recreate_loop_summary db-operator is in a recreate loop on statefulsets.apps shop/db
              description: |-
                The same thing is created again and again.
                At fault: db-operator
                Object: statefulsets.apps shop/db
                Cause: it is deleted and created again under one name.
                What to do: Read the controller's log to learn why it deletes the object, or does not accept the one that is there. If pods are being replaced or copies pile up, scale the controller to zero first.
                Evidence: the exporter's page /findings/f2, or `kube-hotloop explain statefulsets.apps/db -n shop`
              runbook_url: &recreate_loop_runbook http://localhost:19409/runbooks/ControllerRecreateLoop.md
      - eval_time: 7m
        alertname: ControllerRecreateLoop
        exp_alerts:
          - *recreate_loop
          - exp_labels: {<<: *recreate_loop_labels, severity: critical}
            exp_annotations:
              summary: *recreate_loop_summary
              runbook_url: *recreate_loop_runbook
              description: |-
                The same thing is created again and again.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: db-operator
                Object: statefulsets.apps shop/db
                Cause: it is deleted and created again under one name.
                What to do: Read the controller's log to learn why it deletes the object, or does not accept the one that is there. If pods are being replaced or copies pile up, scale the controller to zero first.
                Evidence: the exporter's page /findings/f2, or `kube-hotloop explain statefulsets.apps/db -n shop`
      - {eval_time: 15m, alertname: ControllerRecreateLoop, exp_alerts: []}

  - name: condition_flap
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="f3",kind="condition_flap",controller="dns-operator",resource="zones.example.org",namespace="shop",name="main"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="f3",pattern="",field=".status.conditions[type=Ready].status"}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="f3",role="culprit",controller="dns-operator"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerConditionFlap, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerConditionFlap
        exp_alerts:
          - &condition_flap
            exp_labels: {severity: warning, <<: &condition_flap_labels {id: f3, kind: condition_flap, controller: dns-operator, resource: zones.example.org, namespace: shop, name: main}}
            exp_annotations:
              summary: &condition_flap_summary dns-operator keeps flipping a condition of zones.example.org shop/main
              description: |-
                A condition keeps going bad and recovering, so whatever reads it cannot trust it.
                At fault: dns-operator
                Object: zones.example.org shop/main
                Field: .status.conditions[type=Ready].status
                What to do: Catch the reason while the condition is bad, with `kubectl get zones.example.org/main -n shop -w -o yaml`, and repair the dependency that it names.
                Evidence: the exporter's page /findings/f3, or `kube-hotloop explain zones.example.org/main -n shop`
              runbook_url: &condition_flap_runbook http://localhost:19409/runbooks/ControllerConditionFlap.md
      - eval_time: 7m
        alertname: ControllerConditionFlap
        exp_alerts:
          - *condition_flap
          - exp_labels: {<<: *condition_flap_labels, severity: critical}
            exp_annotations:
              summary: *condition_flap_summary
              runbook_url: *condition_flap_runbook
              description: |-
                A condition keeps going bad and recovering, so whatever reads it cannot trust it.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: dns-operator
                Object: zones.example.org shop/main
                Field: .status.conditions[type=Ready].status
                What to do: Catch the reason while the condition is bad, with `kubectl get zones.example.org/main -n shop -w -o yaml`, and repair the dependency that it names.
                Evidence: the exporter's page /findings/f3, or `kube-hotloop explain zones.example.org/main -n shop`
      - {eval_time: 15m, alertname: ControllerConditionFlap, exp_alerts: []}

  - name: degraded_by_conflict
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="f4",kind="degraded_by_conflict",controller="net-operator",resource="networks.example.org",namespace="shop",name="mesh"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="f4",pattern="",field=".status.conditions[type=Degraded].status"}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="f4",role="culprit",controller="net-operator"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerDegradedByConflict, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerDegradedByConflict
        exp_alerts:
          - &degraded_by_conflict
            exp_labels: {severity: warning, <<: &degraded_by_conflict_labels {id: f4, kind: degraded_by_conflict, controller: net-operator, resource: networks.example.org, namespace: shop, name: mesh}}
            exp_annotations:
              summary: &degraded_by_conflict_summary net-operator reports a 409 Conflict as a fault of networks.example.org shop/mesh
              description: |-
                A condition goes bad with a 409 as its message. That is a lost race, and rarely an outage.
                At fault: net-operator
                Object: networks.example.org shop/mesh
                Field: .status.conditions[type=Degraded].status
                What to do: Restart nothing for this condition alone, and distrust other alerts that rest on it. The controller's author must retry a conflict instead of reporting it.
                Evidence: the exporter's page /findings/f4, or `kube-hotloop explain networks.example.org/mesh -n shop`
              runbook_url: &degraded_by_conflict_runbook http://localhost:19409/runbooks/ControllerDegradedByConflict.md
      - eval_time: 7m
        alertname: ControllerDegradedByConflict
        exp_alerts:
          - *degraded_by_conflict
          - exp_labels: {<<: *degraded_by_conflict_labels, severity: critical}
            exp_annotations:
              summary: *degraded_by_conflict_summary
              runbook_url: *degraded_by_conflict_runbook
              description: |-
                A condition goes bad with a 409 as its message. That is a lost race, and rarely an outage.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: net-operator
                Object: networks.example.org shop/mesh
                Field: .status.conditions[type=Degraded].status
                What to do: Restart nothing for this condition alone, and distrust other alerts that rest on it. The controller's author must retry a conflict instead of reporting it.
                Evidence: the exporter's page /findings/f4, or `kube-hotloop explain networks.example.org/mesh -n shop`
      - {eval_time: 15m, alertname: ControllerDegradedByConflict, exp_alerts: []}

  - name: conflict_loop
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="f5",kind="conflict_loop",controller="manager@core",resource="pods",namespace="shop",name="web-0"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="f5",pattern="stale_retry",field=""}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="f5",role="culprit",controller="manager@core"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerConflictLoop, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerConflictLoop
        exp_alerts:
          - &conflict_loop
            exp_labels: {severity: warning, <<: &conflict_loop_labels {id: f5, kind: conflict_loop, controller: manager@core, resource: pods, namespace: shop, name: web-0}}
            exp_annotations:
              summary: &conflict_loop_summary manager@core keeps getting 409 Conflict on pods shop/web-0
              description: |-
                Writes keep being refused and retries do not get through, so the change may never be stored.
                At fault: manager@core
                Object: pods shop/web-0
                Cause: the retry sends the same outdated copy without reading again.
                What to do: Check what is missing with `kubectl get pods/web-0 -n shop -o yaml`, and roll the controller back if this is new. Its author must read again before a retry, or use Patch.
                Evidence: the exporter's page /findings/f5. A watch cannot see this fault; for the writes that are stored, run `kube-hotloop explain pods/web-0 -n shop`
              runbook_url: &conflict_loop_runbook http://localhost:19409/runbooks/ControllerConflictLoop.md
      - eval_time: 7m
        alertname: ControllerConflictLoop
        exp_alerts:
          - *conflict_loop
          - exp_labels: {<<: *conflict_loop_labels, severity: critical}
            exp_annotations:
              summary: *conflict_loop_summary
              runbook_url: *conflict_loop_runbook
              description: |-
                Writes keep being refused and retries do not get through, so the change may never be stored.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: manager@core
                Object: pods shop/web-0
                Cause: the retry sends the same outdated copy without reading again.
                What to do: Check what is missing with `kubectl get pods/web-0 -n shop -o yaml`, and roll the controller back if this is new. Its author must read again before a retry, or use Patch.
                Evidence: the exporter's page /findings/f5. A watch cannot see this fault; for the writes that are stored, run `kube-hotloop explain pods/web-0 -n shop`
      - {eval_time: 15m, alertname: ControllerConflictLoop, exp_alerts: []}

  - name: error_loop
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="f6",kind="error_loop",controller="db-operator",resource="services",namespace="shop",name="db"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="f6",pattern="",field=""}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="f6",role="culprit",controller="db-operator"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerErrorLoop, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerErrorLoop
        exp_alerts:
          - &error_loop
            exp_labels: {severity: warning, <<: &error_loop_labels {id: f6, kind: error_loop, controller: db-operator, resource: services, namespace: shop, name: db}}
            exp_annotations:
              summary: &error_loop_summary db-operator keeps failing to reconcile services shop/db
              description: |-
                Every attempt fails, so the object does not reach its desired state.
                At fault: db-operator
                Object: services shop/db
                What to do: Read the error in `kubectl describe services/db -n shop` or in the controller's log, and correct the spec, permission or dependency that it names.
                Evidence: the exporter's page /findings/f6. A watch cannot see this fault; for the writes that are stored, run `kube-hotloop explain services/db -n shop`
              runbook_url: &error_loop_runbook http://localhost:19409/runbooks/ControllerErrorLoop.md
      - eval_time: 7m
        alertname: ControllerErrorLoop
        exp_alerts:
          - *error_loop
          - exp_labels: {<<: *error_loop_labels, severity: critical}
            exp_annotations:
              summary: *error_loop_summary
              runbook_url: *error_loop_runbook
              description: |-
                Every attempt fails, so the object does not reach its desired state.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: db-operator
                Object: services shop/db
                What to do: Read the error in `kubectl describe services/db -n shop` or in the controller's log, and correct the spec, permission or dependency that it names.
                Evidence: the exporter's page /findings/f6. A watch cannot see this fault; for the writes that are stored, run `kube-hotloop explain services/db -n shop`
      - {eval_time: 15m, alertname: ControllerErrorLoop, exp_alerts: []}

  - name: noop_writes
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="f7",kind="noop_writes",controller="gateway-operator",resource="services",namespace="shop",name="edge"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="f7",pattern="",field=""}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="f7",role="culprit",controller="gateway-operator"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerNoopWrites, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerNoopWrites
        exp_alerts:
          - &noop_writes
            exp_labels: {severity: warning, <<: &noop_writes_labels {id: f7, kind: noop_writes, controller: gateway-operator, resource: services, namespace: shop, name: edge}}
            exp_annotations:
              summary: &noop_writes_summary gateway-operator keeps sending writes that change nothing to services shop/edge
              description: |-
                Nothing is stored, but each request passes admission webhooks and enters the audit log.
                At fault: gateway-operator
                Object: services shop/edge
                What to do: This can wait for working hours unless the API server is overloaded. The controller's author must compare only the fields that it sets, and skip the write when they match.
                Evidence: the exporter's page /findings/f7. A watch cannot see this fault; for the writes that are stored, run `kube-hotloop explain services/edge -n shop`
              runbook_url: &noop_writes_runbook http://localhost:19409/runbooks/ControllerNoopWrites.md
      - eval_time: 7m
        alertname: ControllerNoopWrites
        exp_alerts:
          - *noop_writes
          - exp_labels: {<<: *noop_writes_labels, severity: critical}
            exp_annotations:
              summary: *noop_writes_summary
              runbook_url: *noop_writes_runbook
              description: |-
                Nothing is stored, but each request passes admission webhooks and enters the audit log.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: gateway-operator
                Object: services shop/edge
                What to do: This can wait for working hours unless the API server is overloaded. The controller's author must compare only the fields that it sets, and skip the write when they match.
                Evidence: the exporter's page /findings/f7. A watch cannot see this fault; for the writes that are stored, run `kube-hotloop explain services/edge -n shop`
      - {eval_time: 15m, alertname: ControllerNoopWrites, exp_alerts: []}

  - name: stuck_lock
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="f8",kind="stuck_lock",controller="db-operator",resource="configmaps",namespace="shop",name="db-operator-lock"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="f8",pattern="dead_holder",field=""}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="f8",role="culprit",controller="db-operator"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerStuckLock, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerStuckLock
        exp_alerts:
          - &stuck_lock
            exp_labels: {severity: warning, <<: &stuck_lock_labels {id: f8, kind: stuck_lock, controller: db-operator, resource: configmaps, namespace: shop, name: db-operator-lock}}
            exp_annotations: &stuck_lock_text
              summary: db-operator has no working leader behind the lock configmaps shop/db-operator-lock
              description: |-
                Its pods look healthy, but none of them reconciles anything.
                At fault: db-operator
                Object: configmaps shop/db-operator-lock
                Cause: the pod that holds the lock was evicted, has exited, keeps crashing, is gone or is on a dead node.
                What to do: Find the holder (the owner, or holderIdentity) with `kubectl get configmaps/db-operator-lock -n shop -o yaml`, make sure that it has stopped working, and delete that pod. If nobody takes over, restart the controller's other pods.
                Evidence: the exporter's page /findings/f8, or `kube-hotloop explain configmaps/db-operator-lock -n shop`
              runbook_url: http://localhost:19409/runbooks/ControllerStuckLock.md
      - eval_time: 7m
        alertname: ControllerStuckLock
        exp_alerts:
          - *stuck_lock
          - {exp_labels: {<<: *stuck_lock_labels, severity: critical}, exp_annotations: *stuck_lock_text}
      - {eval_time: 15m, alertname: ControllerStuckLock, exp_alerts: []}

  - name: leader_flap
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="f9",kind="leader_flap",controller="db-operator",resource="leases.coordination.k8s.io",namespace="shop",name="db-operator"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="f9",pattern="",field=""}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="f9",role="culprit",controller="db-operator"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerLeaderFlap, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerLeaderFlap
        exp_alerts:
          - &leader_flap
            exp_labels: {severity: warning, <<: &leader_flap_labels {id: f9, kind: leader_flap, controller: db-operator, resource: leases.coordination.k8s.io, namespace: shop, name: db-operator}}
            exp_annotations:
              summary: &leader_flap_summary db-operator keeps changing leader on the lock leases.coordination.k8s.io shop/db-operator
              description: |-
                Each new leader starts from nothing, so little work gets done.
                At fault: db-operator
                Object: leases.coordination.k8s.io shop/db-operator
                What to do: Check the controller's pods for restarts, OOM kills and CPU throttling, then the API server's latency. A longer lease duration and renew deadline buy time.
                Evidence: the exporter's page /findings/f9, or `kube-hotloop explain leases.coordination.k8s.io/db-operator -n shop`
              runbook_url: &leader_flap_runbook http://localhost:19409/runbooks/ControllerLeaderFlap.md
      - eval_time: 7m
        alertname: ControllerLeaderFlap
        exp_alerts:
          - *leader_flap
          - exp_labels: {<<: *leader_flap_labels, severity: critical}
            exp_annotations:
              summary: *leader_flap_summary
              runbook_url: *leader_flap_runbook
              description: |-
                Each new leader starts from nothing, so little work gets done.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: db-operator
                Object: leases.coordination.k8s.io shop/db-operator
                What to do: Check the controller's pods for restarts, OOM kills and CPU throttling, then the API server's latency. A longer lease duration and renew deadline buy time.
                Evidence: the exporter's page /findings/f9, or `kube-hotloop explain leases.coordination.k8s.io/db-operator -n shop`
      - {eval_time: 15m, alertname: ControllerLeaderFlap, exp_alerts: []}

  - name: write_storm
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="fa",kind="write_storm",controller="scanner",resource="reports.example.org",namespace="shop",name=""}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="fa",pattern="objects",field=""}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="fa",role="culprit",controller="scanner"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerWriteStorm, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerWriteStorm
        exp_alerts:
          - &write_storm
            exp_labels: {severity: warning, <<: &write_storm_labels {id: fa, kind: write_storm, controller: scanner, resource: reports.example.org, namespace: shop}}
            exp_annotations:
              summary: &write_storm_summary scanner is filling etcd with reports.example.org in namespace shop
              description: |-
                It stores far more than its work explains. A full etcd makes the cluster read-only.
                At fault: scanner
                Object: reports.example.org in namespace shop
                Cause: objects are created much faster than anything consumes or deletes them.
                What to do: Count them with `kubectl get reports.example.org -n shop --no-headers | wc -l`. Repair whatever should consume or delete them, or scale the controller to zero, and then delete the surplus in small batches.
                Evidence: the exporter's page /findings/fa, or `kube-hotloop top -n shop`
              runbook_url: &write_storm_runbook http://localhost:19409/runbooks/ControllerWriteStorm.md
      - eval_time: 7m
        alertname: ControllerWriteStorm
        exp_alerts:
          - *write_storm
          - exp_labels: {<<: *write_storm_labels, severity: critical}
            exp_annotations:
              summary: *write_storm_summary
              runbook_url: *write_storm_runbook
              description: |-
                It stores far more than its work explains. A full etcd makes the cluster read-only.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: scanner
                Object: reports.example.org in namespace shop
                Cause: objects are created much faster than anything consumes or deletes them.
                What to do: Count them with `kubectl get reports.example.org -n shop --no-headers | wc -l`. Repair whatever should consume or delete them, or scale the controller to zero, and then delete the surplus in small batches.
                Evidence: the exporter's page /findings/fa, or `kube-hotloop top -n shop`
      - {eval_time: 15m, alertname: ControllerWriteStorm, exp_alerts: []}

  - name: read_storm
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="fb",kind="read_storm",controller="db-operator",resource="configmaps",namespace="shop",name="db"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="fb",pattern="get",field=""}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="fb",role="culprit",controller="db-operator"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerReadStorm, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerReadStorm
        exp_alerts:
          - &read_storm
            exp_labels: {severity: warning, <<: &read_storm_labels {id: fb, kind: read_storm, controller: db-operator, resource: configmaps, namespace: shop, name: db}}
            exp_annotations:
              summary: &read_storm_summary db-operator keeps reading configmaps shop/db
              description: |-
                It keeps asking the API server for what has not changed, which slows every other client.
                At fault: db-operator
                Object: configmaps shop/db
                Cause: it gets the same object again and again, without a cache.
                What to do: If the API server suffers, give the controller's ServiceAccount a FlowSchema with a small share, or scale it to zero. Its author must read from an informer's cache.
                Evidence: the exporter's page /findings/fb. A watch cannot see this fault; for the writes that are stored, run `kube-hotloop explain configmaps/db -n shop`
              runbook_url: &read_storm_runbook http://localhost:19409/runbooks/ControllerReadStorm.md
      - eval_time: 7m
        alertname: ControllerReadStorm
        exp_alerts:
          - *read_storm
          - exp_labels: {<<: *read_storm_labels, severity: critical}
            exp_annotations:
              summary: *read_storm_summary
              runbook_url: *read_storm_runbook
              description: |-
                It keeps asking the API server for what has not changed, which slows every other client.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: db-operator
                Object: configmaps shop/db
                Cause: it gets the same object again and again, without a cache.
                What to do: If the API server suffers, give the controller's ServiceAccount a FlowSchema with a small share, or scale it to zero. Its author must read from an informer's cache.
                Evidence: the exporter's page /findings/fb. A watch cannot see this fault; for the writes that are stored, run `kube-hotloop explain configmaps/db -n shop`
      - {eval_time: 15m, alertname: ControllerReadStorm, exp_alerts: []}

  - name: split_brain
    interval: 1m
    input_series:
      - series: 'hotloop_finding_severity{id="fc",kind="split_brain",controller="db-operator",resource="leases.coordination.k8s.io",namespace="shop",name="db-operator"}'
        values: 0x2 1x2 2x2 stale
      - series: 'hotloop_finding_info{id="fc",pattern="",field=""}'
        values: 1x8 stale
      - series: 'hotloop_finding_party{id="fc",role="culprit",controller="db-operator"}'
        values: 1x8 stale
    alert_rule_test:
      - {eval_time: 2m, alertname: ControllerSplitBrain, exp_alerts: []}
      - eval_time: 4m
        alertname: ControllerSplitBrain
        exp_alerts:
          - &split_brain
            exp_labels: {severity: warning, <<: &split_brain_labels {id: fc, kind: split_brain, controller: db-operator, resource: leases.coordination.k8s.io, namespace: shop, name: db-operator}}
            exp_annotations:
              summary: &split_brain_summary db-operator has a second leader beside the holder of the lock leases.coordination.k8s.io shop/db-operator
              description: |-
                A pod that does not hold the lock keeps writing what the leader writes, so they can undo each other's work.
                At fault: db-operator
                Object: leases.coordination.k8s.io shop/db-operator
                What to do: Find the holder with `kubectl get leases.coordination.k8s.io/db-operator -n shop -o yaml`, and delete the other pod, which the exporter's page names. If its replacement does the same, run one replica until leader election is turned on in all of them.
                Evidence: the exporter's page /findings/fc. A watch cannot see this fault; for the writes that are stored, run `kube-hotloop explain leases.coordination.k8s.io/db-operator -n shop`
              runbook_url: &split_brain_runbook http://localhost:19409/runbooks/ControllerSplitBrain.md
      - eval_time: 7m
        alertname: ControllerSplitBrain
        exp_alerts:
          - *split_brain
          - exp_labels: {<<: *split_brain_labels, severity: critical}
            exp_annotations:
              summary: *split_brain_summary
              runbook_url: *split_brain_runbook
              description: |-
                A pod that does not hold the lock keeps writing what the leader writes, so they can undo each other's work.
                Why critical: it does harm now, such as destroying pods, or it has reached criticalWritesPerSecond.
                At fault: db-operator
                Object: leases.coordination.k8s.io shop/db-operator
                What to do: Find the holder with `kubectl get leases.coordination.k8s.io/db-operator -n shop -o yaml`, and delete the other pod, which the exporter's page names. If its replacement does the same, run one replica until leader election is turned on in all of them.
                Evidence: the exporter's page /findings/fc. A watch cannot see this fault; for the writes that are stored, run `kube-hotloop explain leases.coordination.k8s.io/db-operator -n shop`
      - {eval_time: 15m, alertname: ControllerSplitBrain, exp_alerts: []}
