name: kueue
controllers: [kueue, "kueue-*"]
reports:
  - resource: clusterqueues.kueue.x-k8s.io
    field: .status.*Workloads
    source: kubernetes-sigs/kueue pkg/controller/core/clusterqueue_controller.go updateCqStatusIfChanged
  - resource: clusterqueues.kueue.x-k8s.io
    field: .status.flavorsReservation
    source: kubernetes-sigs/kueue pkg/controller/core/clusterqueue_controller.go updateCqStatusIfChanged
  - resource: clusterqueues.kueue.x-k8s.io
    field: .status.flavor*Usage
    source: kubernetes-sigs/kueue pkg/controller/core/clusterqueue_controller.go updateCqStatusIfChanged
  - resource: localqueues.kueue.x-k8s.io
    field: .status.*Workloads
    source: kubernetes-sigs/kueue pkg/controller/core/localqueue_controller.go updateStatusIfChanged
  - resource: localqueues.kueue.x-k8s.io
    field: .status.flavorsReservation
    source: kubernetes-sigs/kueue pkg/controller/core/localqueue_controller.go updateStatusIfChanged
  - resource: localqueues.kueue.x-k8s.io
    field: .status.flavor*Usage
    source: kubernetes-sigs/kueue pkg/controller/core/localqueue_controller.go updateStatusIfChanged
warnings:
  # A workload waits for quota.
  - reason: Pending
    source: kubernetes-sigs/kueue pkg/scheduler/scheduler.go requeueAndUpdate
