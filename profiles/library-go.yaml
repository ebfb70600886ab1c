name: library-go
logs:
  - failed: [controller failed to sync]
    message: '(?<reconciler>[\w.-]+)"? controller failed to sync(?: "(?<key>[^"]*)")?'
    source: openshift/library-go pkg/controller/factory/base_controller.go
  - failed: [reconciliation failed]
    message: '^(?<reconciler>[\w.-]+) reconciliation failed: '
    source: openshift/library-go pkg/controller/factory/base_controller.go
  - running: [" base_controller.go:"]
    source: openshift/library-go pkg/controller/factory/base_controller.go
