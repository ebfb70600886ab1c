name: prometheus-operator
controllers: [prometheus-operator]
managers:
  - manager: PrometheusOperator
    controller: prometheus-operator
    source: prometheus-operator/prometheus-operator pkg/k8s/k8s.go PrometheusOperatorFieldManager
warnings:
  # It skips somebody's invalid monitor or rule, and goes on.
  - reason: InvalidConfiguration
    source: prometheus-operator/prometheus-operator pkg/operator/operator.go InvalidConfigurationEvent
pause:
  - resource: prometheuses.monitoring.coreos.com
    verb: patch
    arguments: --type=merge -p '{"spec":{"paused":true}}'
    source: prometheus-operator/prometheus-operator pkg/prometheus/server/operator.go sync
  - resource: prometheusagents.monitoring.coreos.com
    verb: patch
    arguments: --type=merge -p '{"spec":{"paused":true}}'
    source: prometheus-operator/prometheus-operator pkg/prometheus/agent/operator.go sync
  - resource: alertmanagers.monitoring.coreos.com
    verb: patch
    arguments: --type=merge -p '{"spec":{"paused":true}}'
    source: prometheus-operator/prometheus-operator pkg/alertmanager/operator.go sync
  - resource: thanosrulers.monitoring.coreos.com
    verb: patch
    arguments: --type=merge -p '{"spec":{"paused":true}}'
    source: prometheus-operator/prometheus-operator pkg/thanos/operator.go sync
logs:
  # It marks a failure with the words in client-go.yaml.
  - running: [Starting Prometheus Operator, component=prometheus-controller, component=alertmanager-controller]
    source: prometheus-operator/prometheus-operator cmd/operator/main.go, pkg/prometheus/server/operator.go
