name: argo-cd-requests
# Anybody asks Argo CD for a refresh or a sync by setting a field, and Argo CD clears it.
controllers: ["*"]
timers:
  # The pace is the asker's. Refreshes that come faster than this are judged like any other write.
  - resource: applications.argoproj.io
    field: .metadata.annotations["argocd.argoproj.io/refresh*"]
    everySeconds: 2
    source: argoproj/argo-cd util/argo/argo.go RefreshApp
  - resource: applications.argoproj.io
    field: .metadata.annotations["argocd.argoproj.io/hydrate*"]
    everySeconds: 2
    source: argoproj/argo-cd util/argo/argo.go RefreshApp
shared:
  - resource: applications.argoproj.io
    field: .metadata.annotations["argocd.argoproj.io/refresh*"]
    source: argoproj/argo-cd pkg/apis/application/v1alpha1/application_annotations.go AnnotationKeyRefresh
  - resource: applications.argoproj.io
    field: .metadata.annotations["argocd.argoproj.io/hydrate*"]
    source: argoproj/argo-cd pkg/apis/application/v1alpha1/application_annotations.go AnnotationKeyHydrate
  - resource: applications.argoproj.io
    field: .operation
    source: argoproj/argo-cd controller/appcontroller.go setOperationState
