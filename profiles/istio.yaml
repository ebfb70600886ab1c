name: istio
controllers: [pilot-discovery, "istiod*"]
reports:
  # It copies the result of a virtual machine's health check.
  - resource: workloadentries.networking.istio.io
    field: .status.conditions[type=Healthy]
    source: istio/istio pilot/pkg/autoregistration/internal/health/controller.go transformHealthEvent
logs:
  - failed: [", retrying", ", and retry budget exceeded"]
    message: 'error handling (?<key>\S+), (?:retrying|and retry budget exceeded)'
    line: '(?m)(?:\scontroller=(?<reconciler>[\w -]+))?$'
    source: istio/istio pkg/kube/controllers/queue.go processNextItem
  - running: ["\tcontrollers\tstarting"]
    source: istio/istio pkg/kube/controllers/queue.go Run
