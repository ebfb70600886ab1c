name: cilium
# These list addresses as pods come and go. A removal names no writer, so the rows hold for any.
controllers: ["*"]
reports:
  - resource: ciliumnodes.cilium.io
    field: .spec.ipam.pool
    source: cilium/cilium pkg/ipam/types/types.go IPAMSpec
  - resource: ciliumnodes.cilium.io
    field: .spec.ipam.ipv6-pool
    source: cilium/cilium pkg/ipam/types/types.go IPAMSpec
  - resource: ciliumnodes.cilium.io
    field: .spec.ipam.pools
    source: cilium/cilium pkg/ipam/types/types.go IPAMSpec
  - resource: ciliumnodes.cilium.io
    field: .status.ipam.used
    source: cilium/cilium pkg/ipam/types/types.go IPAMStatus
  - resource: ciliumnodes.cilium.io
    field: .status.ipam.ipv6-used
    source: cilium/cilium pkg/ipam/types/types.go IPAMStatus
  - resource: ciliumnodes.cilium.io
    field: .status.ipam.release-ip*
    source: cilium/cilium pkg/ipam/types/types.go IPAMStatus
  - resource: ciliumnodes.cilium.io
    field: .status.eni
    source: cilium/cilium pkg/k8s/apis/cilium.io/v2/types.go NodeStatus
  - resource: ciliumnodes.cilium.io
    field: .status.azure
    source: cilium/cilium pkg/k8s/apis/cilium.io/v2/types.go NodeStatus
  - resource: ciliumendpointslices.cilium.io
    field: .endpoints
    source: cilium/cilium pkg/k8s/apis/cilium.io/v2alpha1/types.go CiliumEndpointSlice
logs:
  # Both are logged at debug only.
  - failed: [Controller run failed]
    source: cilium/cilium pkg/controller/controller.go runController
  - running: [Controller func execution time]
    source: cilium/cilium pkg/controller/controller.go runController
