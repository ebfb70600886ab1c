name: knative
# Its programs have names as common as controller and autoscaler, so the rows go by resource.
controllers: ["*"]
reports:
  - resource: podautoscalers.autoscaling.internal.knative.dev
    field: .status.desiredScale
    source: knative/serving pkg/reconciler/autoscaling/kpa/kpa.go computeStatus
  - resource: podautoscalers.autoscaling.internal.knative.dev
    field: .status.actualScale
    source: knative/serving pkg/reconciler/autoscaling/kpa/kpa.go computeStatus
# Active is False while a revision is scaled to zero.
conditions:
  - resource: podautoscalers.autoscaling.internal.knative.dev
    type: Active
    source: knative/serving pkg/apis/autoscaling/v1alpha1/pa_types.go PodAutoscalerConditionActive
  - resource: revisions.serving.knative.dev
    type: Active
    source: knative/serving pkg/apis/serving/v1/revision_types.go RevisionConditionActive
logs:
  # Others log these words before controller-runtime logs its own.
  - failed: [Reconcile error]
    message: '\bReconcile error$'
    line: 'knative\.dev'
    source: knative/pkg controller/controller.go
  - running: [knative.dev/controller]
    source: knative/pkg controller/controller.go
