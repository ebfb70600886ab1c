name: kubelet
controllers: [kubelet]
warnings:
  # They are about containers, volumes and the node.
  - reason: "*"
    source: kubernetes/kubernetes pkg/kubelet/events/event.go BackOffStartContainer
