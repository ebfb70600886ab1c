name: calico
# A block lists addresses as pods come and go. A removal names no writer, so the rows hold for any.
controllers: ["*"]
reports:
  - resource: ipamblocks.crd.projectcalico.org
    field: .spec.allocations
    source: projectcalico/calico libcalico-go/lib/apis/v3/ipam_block.go IPAMBlockSpec
  - resource: ipamblocks.crd.projectcalico.org
    field: .spec.unallocated
    source: projectcalico/calico libcalico-go/lib/apis/v3/ipam_block.go IPAMBlockSpec
  - resource: ipamblocks.crd.projectcalico.org
    field: .spec.attributes
    source: projectcalico/calico libcalico-go/lib/apis/v3/ipam_block.go IPAMBlockSpec
  - resource: ipamblocks.crd.projectcalico.org
    field: .spec.sequenceNumber*
    source: projectcalico/calico libcalico-go/lib/apis/v3/ipam_block.go IPAMBlockSpec
