name: embedded-kubelet
# k3s and MicroK8s run the kubelet and the control plane in one binary, so under one name:
#   k3s-io/k3s pkg/daemons/executor/embed.go Embedded
#   canonical/microk8s build-scripts/components/kubernetes/patches/v1.34.0/0000-Kubelite-integration.patch liteCmd
# Not every Warning under that name is the kubelet's, so its usual ones are listed.
controllers: [k3s, kubelite]
warnings:
  - reason: BackOff
    source: kubernetes/kubernetes pkg/kubelet/events/event.go BackOffStartContainer
  - reason: Failed
    source: kubernetes/kubernetes pkg/kubelet/events/event.go FailedToStartContainer
  - reason: Unhealthy
    source: kubernetes/kubernetes pkg/kubelet/events/event.go ContainerUnhealthy
  - reason: ProbeWarning
    source: kubernetes/kubernetes pkg/kubelet/events/event.go ContainerProbeWarning
  - reason: FailedMount
    source: kubernetes/kubernetes pkg/kubelet/events/event.go FailedMountVolume
  - reason: FailedCreatePodSandBox
    source: kubernetes/kubernetes pkg/kubelet/events/event.go FailedCreatePodSandBox
  - reason: NetworkNotReady
    source: kubernetes/kubernetes pkg/kubelet/events/event.go NetworkNotReady
  - reason: ImageGCFailed
    source: kubernetes/kubernetes pkg/kubelet/events/event.go ImageGCFailed
  - reason: FreeDiskSpaceFailed
    source: kubernetes/kubernetes pkg/kubelet/events/event.go FreeDiskSpaceFailed
