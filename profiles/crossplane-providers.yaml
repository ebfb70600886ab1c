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
