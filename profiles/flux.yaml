name: flux
controllers:
  [source-controller, helm-controller, notification-controller, image-reflector-controller, image-automation-controller]
pause:
  - resource: helmreleases.helm.toolkit.fluxcd.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: fluxcd/flux2 cmd/flux/suspend_helmrelease.go setSuspended
  - resource: gitrepositories.source.toolkit.fluxcd.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: fluxcd/flux2 cmd/flux/suspend_source_git.go setSuspended
  - resource: ocirepositories.source.toolkit.fluxcd.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: fluxcd/flux2 cmd/flux/suspend_source_oci.go setSuspended
  - resource: helmrepositories.source.toolkit.fluxcd.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: fluxcd/flux2 cmd/flux/suspend_source_helm.go setSuspended
  - resource: helmcharts.source.toolkit.fluxcd.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: fluxcd/flux2 cmd/flux/suspend_source_chart.go setSuspended
  - resource: buckets.source.toolkit.fluxcd.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: fluxcd/flux2 cmd/flux/suspend_source_bucket.go setSuspended
  - resource: receivers.notification.toolkit.fluxcd.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: fluxcd/flux2 cmd/flux/suspend_receiver.go setSuspended
  - resource: imagerepositories.image.toolkit.fluxcd.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: fluxcd/flux2 cmd/flux/suspend_image_repository.go setSuspended
  - resource: imageupdateautomations.image.toolkit.fluxcd.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: fluxcd/flux2 cmd/flux/suspend_image_updateauto.go setSuspended
