name: argo-workflows
controllers: ["*workflow-controller", argo]
reports:
  - resource: workflows.argoproj.io
    field: .status.nodes
    source: argoproj/argo-workflows workflow/controller/operator.go podReconciliation
  - resource: workflows.argoproj.io
    field: .status.progress
    source: argoproj/argo-workflows workflow/progress/updater.go UpdateProgress
conditions:
  - resource: workflows.argoproj.io
    type: PodRunning
    source: argoproj/argo-workflows workflow/controller/operator.go podReconciliation
# The workflow's own steps failed.
warnings:
  - reason: WorkflowFailed
    source: argoproj/argo-workflows workflow/controller/operator.go markWorkflowPhase
  - reason: WorkflowNodeFailed
    source: argoproj/argo-workflows workflow/controller/operator.go recordNodePhaseEvent
pause:
  - resource: workflows.argoproj.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: argoproj/argo-workflows workflow/controller/operator.go ShouldSuspend
  - resource: cronworkflows.argoproj.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: argoproj/argo-workflows workflow/cron/operator.go enforceRuntimePolicy
