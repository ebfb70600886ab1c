name: argo-cd
controllers: [argocd-application-controller, argocd-controller]
reports:
  # Only the word: the times and messages around it can loop.
  - resource: applications.argoproj.io
    field: .status.health.status
    source: argoproj/argo-cd controller/health.go setApplicationHealth
pause:
  - resource: applications.argoproj.io
    verb: annotate
    arguments: argocd.argoproj.io/skip-reconcile=true --overwrite
    source: argoproj/argo-cd controller/appcontroller.go canProcessApp
