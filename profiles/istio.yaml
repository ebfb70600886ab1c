name: istio
controllers: [pilot-discovery, "istiod*"]
reports:
  # It copies the result of a virtual machine's health check.
  - resource: workloadentries.networking.istio.io
    field: .status.conditions[type=Healthy]
    source: istio/istio pilot/pkg/autoregistration/internal/health/controller.go transformHealthEvent
