name: keda
controllers: [keda, keda-operator]
timers:
  # It stamps each poll of an active trigger, and pollingInterval can be 1 s.
  - resource: scaled*.keda.sh
    field: .status.lastActiveTime
    everySeconds: 0.5
    source: kedacore/keda pkg/scaling/scale_handler.go handleResult
# .spec.replicas is not listed as shared: KEDA and its HorizontalPodAutoscaler can really fight over it.
reports:
  - resource: scaled*.keda.sh
    field: .status.triggersActivity
    source: kedacore/keda pkg/scaling/executor/scale_executor.go getTriggersActivity
conditions:
  - resource: scaled*.keda.sh
    type: Active
    source: kedacore/keda apis/keda/v1alpha1/condition_types.go ConditionActive
  - resource: scaled*.keda.sh
    type: Paused
    source: kedacore/keda apis/keda/v1alpha1/condition_types.go ConditionPaused
pause:
  - resource: scaledobjects.keda.sh
    verb: annotate
    arguments: autoscaling.keda.sh/paused=true --overwrite
    source: kedacore/keda apis/keda/v1alpha1/scaledobject_types.go PausedAnnotation
  - resource: scaledjobs.keda.sh
    verb: annotate
    arguments: autoscaling.keda.sh/paused=true --overwrite
    source: kedacore/keda apis/keda/v1alpha1/scaledjob_types.go NeedToBePausedByAnnotation
