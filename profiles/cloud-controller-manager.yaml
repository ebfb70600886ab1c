name: cloud-controller-manager
controllers: ["*cloud-controller-manager", k3s]
reports:
  - resource: nodes
    field: .spec.taints
    source: kubernetes/cloud-provider controllers/nodelifecycle/node_lifecycle_controller.go MonitorNodes
warnings:
  # No node is there to send traffic to.
  - reason: UnAvailableLoadBalancer
    source: kubernetes/cloud-provider controllers/service/controller.go UnAvailableLoadBalancer
