name: crossplane-providers
controllers: ["*provider*"]
# The annotation holds for managed resources, not for a ProviderConfig.
pause:
  - resource: "*.crossplane.io"
    verb: annotate
    arguments: crossplane.io/paused=true --overwrite
    source: crossplane/crossplane-runtime pkg/reconciler/managed/reconciler.go IsPaused
  - resource: "*.upbound.io"
    verb: annotate
    arguments: crossplane.io/paused=true --overwrite
    source: crossplane/crossplane-runtime pkg/reconciler/managed/reconciler.go IsPaused
logs:
  # At debug, and with no error for controller-runtime. A 409 is requeued, and is no error.
  - failed:
      - Cannot initialize managed resource
      - Cannot resolve managed resource references
      - Cannot connect to provider
      - Cannot observe external resource
      - Cannot create external resource
      - Cannot update external resource
      - Cannot delete external resource
      - Cannot publish connection details
      - Cannot unpublish connection details
      - Cannot add finalizer
      - Cannot remove managed resource finalizer
    line: '"managed/(?:(?<kind>\w+)\.(?<group>[\w.-]+)")?'
    unless: [the object has been modified]
    source: crossplane/crossplane-runtime pkg/reconciler/managed/reconciler.go Reconcile
  - silent: ['"managed/']
    source: crossplane/crossplane-runtime pkg/reconciler/managed/reconciler.go ControllerName
