name: kube-controller-manager
# k3s and kubelite (MicroK8s) run it inside one binary. The last three are the components that its Events name.
controllers:
  [kube-controller-manager, k3s, kubelite, horizontal-pod-autoscaler, job-controller, persistentvolume-controller]
reports:
  - resource: nodes
    field: .spec.taints
    source: kubernetes/kubernetes pkg/controller/nodelifecycle/node_lifecycle_controller.go doNoScheduleTaintingPass
  - resource: resourcequotas
    field: .status.used
    source: kubernetes/kubernetes pkg/controller/resourcequota/resource_quota_controller.go syncResourceQuota
conditions:
  - resource: horizontalpodautoscalers.autoscaling
    type: ScalingLimited
    source: kubernetes/kubernetes pkg/apis/autoscaling/types.go ScalingLimited
# FailedCreate is not here, since it can be a request that is refused without end.
warnings:
  - reason: FailedGet*Metric
    source: kubernetes/kubernetes pkg/controller/podautoscaler/horizontal.go getUnableComputeReplicaCountCondition
  - reason: FailedComputeMetricsReplicas
    source: kubernetes/kubernetes pkg/controller/podautoscaler/horizontal.go reconcileAutoscaler
  - reason: BackoffLimitExceeded
    source: kubernetes/kubernetes pkg/controller/job/job_controller.go JobReasonBackoffLimitExceeded
  - reason: DeadlineExceeded
    source: kubernetes/kubernetes pkg/controller/job/job_controller.go JobReasonDeadlineExceeded
  - reason: ProvisioningFailed
    source: kubernetes/kubernetes pkg/controller/volume/persistentvolume/pv_controller.go ProvisioningFailed
pause:
  # It makes no new ReplicaSet, but still scales those that exist.
  - resource: deployments.apps
    verb: patch
    arguments: --type=merge -p '{"spec":{"paused":true}}'
    source: kubernetes/kubernetes pkg/controller/deployment/deployment_controller.go syncDeployment
  - resource: cronjobs.batch
    verb: patch
    arguments: --type=merge -p '{"spec":{"suspend":true}}'
    source: kubernetes/kubernetes pkg/controller/cronjob/cronjob_controllerv2.go syncCronJob
