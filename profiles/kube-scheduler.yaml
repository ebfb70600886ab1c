name: kube-scheduler
# Its Events name the scheduling profile, such as default-scheduler.
controllers: ["*scheduler", k3s, kubelite]
warnings:
  - reason: FailedScheduling
    source: kubernetes/kubernetes pkg/scheduler/schedule_one.go handleSchedulingFailure
