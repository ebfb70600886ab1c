name: argo-rollouts
controllers: [rollouts-controller, argo-rollouts]
reports:
  - resource: rollouts.argoproj.io
    field: .status.replicas
    source: argoproj/argo-rollouts rollout/sync.go calculateBaseStatus
  - resource: rollouts.argoproj.io
    field: .status.readyReplicas
    source: argoproj/argo-rollouts rollout/sync.go calculateBaseStatus
  - resource: rollouts.argoproj.io
    field: .status.updatedReplicas
    source: argoproj/argo-rollouts rollout/sync.go calculateBaseStatus
  - resource: rollouts.argoproj.io
    field: .status.availableReplicas
    source: argoproj/argo-rollouts rollout/canary.go syncRolloutStatusCanary
  - resource: rollouts.argoproj.io
    field: .status.HPAReplicas
    source: argoproj/argo-rollouts rollout/canary.go syncRolloutStatusCanary
conditions:
  - resource: rollouts.argoproj.io
    type: Paused
    source: argoproj/argo-rollouts pkg/apis/rollouts/v1alpha1/types.go RolloutPaused
  - resource: rollouts.argoproj.io
    type: Completed
    source: argoproj/argo-rollouts pkg/apis/rollouts/v1alpha1/types.go RolloutCompleted
# These judge the new version of the application.
warnings:
  - reason: RolloutAborted
    source: argoproj/argo-rollouts rollout/sync.go RolloutAbortedReason
  - reason: AnalysisRunFailed
    source: argoproj/argo-rollouts analysis/analysis.go recordAnalysisRunCompletionEvent
  - reason: MetricFailed
    source: argoproj/argo-rollouts analysis/analysis.go assessRunStatus
pause:
  # It takes no further step, but still scales.
  - resource: rollouts.argoproj.io
    verb: patch
    arguments: --type=merge -p '{"spec":{"paused":true}}'
    source: argoproj/argo-rollouts rollout/context.go haltProgress
logs:
  - failed: [syncHandler error]
    message: '^(?<reconciler>\w+) syncHandler error'
    source: argoproj/argo-rollouts utils/controller/controller.go processNextWorkItem
  - running: [Starting Rollout workers, Started syncing rollout]
    source: argoproj/argo-rollouts rollout/controller.go Run, syncHandler
