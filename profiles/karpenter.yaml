name: karpenter
controllers: [karpenter]
reports:
  - resource: nodes
    field: .spec.taints
    source: kubernetes-sigs/karpenter pkg/controllers/state/statenode.go RequireNoScheduleTaint
  - resource: nodepools.karpenter.sh
    field: .status.resources
    source: kubernetes-sigs/karpenter pkg/controllers/nodepool/counter/controller.go Reconcile
  - resource: nodepools.karpenter.sh
    field: .status.nodes
    source: kubernetes-sigs/karpenter pkg/controllers/nodepool/counter/controller.go Reconcile
timers:
  # It stamps the claim when a pod comes or goes, at most every 10 s.
  - resource: nodeclaims.karpenter.sh
    field: .status.lastPodEventTime
    everySeconds: 5
    source: kubernetes-sigs/karpenter pkg/controllers/nodeclaim/podevents/controller.go dedupeTimeout
conditions:
  - resource: nodeclaims.karpenter.sh
    type: Consolidatable
    source: kubernetes-sigs/karpenter pkg/apis/v1/nodeclaim_status.go ConditionTypeConsolidatable
  - resource: nodeclaims.karpenter.sh
    type: Drifted
    source: kubernetes-sigs/karpenter pkg/apis/v1/nodeclaim_status.go ConditionTypeDrifted
  - resource: nodeclaims.karpenter.sh
    type: DisruptionReason
    source: kubernetes-sigs/karpenter pkg/apis/v1/nodeclaim_status.go ConditionTypeDisruptionReason
# Pods that have not left yet, or that fit no NodePool.
warnings:
  - reason: FailedDraining
    source: kubernetes-sigs/karpenter pkg/controllers/node/termination/terminator/events/events.go NodeFailedToDrain
  - reason: TerminationGracePeriodExpiring
    source: kubernetes-sigs/karpenter pkg/controllers/node/termination/terminator/events/events.go NodeTerminationGracePeriodExpiring
  - reason: FailedScheduling
    source: kubernetes-sigs/karpenter pkg/controllers/provisioning/scheduling/events.go PodFailedToScheduleEvent
pause:
  # It stops consolidation and drift for the node, but not expiry.
  - resource: nodes
    verb: annotate
    arguments: karpenter.sh/do-not-disrupt=true --overwrite
    source: kubernetes-sigs/karpenter pkg/controllers/state/statenode.go ValidateNodeDisruptable
