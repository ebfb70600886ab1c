name: flux-kustomize
controllers: ["*kustomize-controller"]
conditions:
  - resource: kustomizations.kustomize.toolkit.fluxcd.io
    type: Reconciling
    source: fluxcd/kustomize-controller internal/controller/kustomization_controller.go MarkReconciling
warnings:
  # What it applied did not become ready.
  - reason: HealthCheckFailed
    source: fluxcd/kustomize-controller internal/controller/kustomization_controller.go checkHealth
pause:
  - resource: kustomizations.kustomize.toolkit.fluxcd.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: fluxcd/kustomize-controller internal/controller/kustomization_controller.go Spec.Suspend
  # Any object that it applies.
  - resource: "*"
    verb: annotate
    arguments: kustomize.toolkit.fluxcd.io/reconcile=disabled --overwrite
    source: fluxcd/kustomize-controller internal/controller/kustomization_controller.go ExclusionSelector
logs:
  # It returns no error to controller-runtime after this.
  - failed: [Reconciliation failed after]
    message: 'Reconciliation failed after \S+, next try'
    source: fluxcd/kustomize-controller internal/controller/kustomization_controller.go Reconcile
