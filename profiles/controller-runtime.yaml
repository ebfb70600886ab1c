name: controller-runtime
logs:
  # From 0.7 to 0.11 the logger's name ends in the reconciler's.
  - failed: [Reconciler error]
    message: '(?:\bcontroller[./](?<reconciler>[\w./-]+):? )?"?Reconciler error\b'
    source: kubernetes-sigs/controller-runtime pkg/internal/controller/controller.go reconcileHandler
  - running: [Starting EventSource, worker count, reconcileID, controllerKind]
    source: kubernetes-sigs/controller-runtime pkg/internal/controller/controller.go Start, reconcileHandler
