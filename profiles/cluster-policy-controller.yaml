name: cluster-policy-controller
# On OpenShift, admission in the API server raises what a quota has used, and this controller lowers it.
controllers: [cluster-policy-controller, kube-apiserver]
reports:
  - resource: resourcequotas
    field: .status.used
    source: openshift/cluster-policy-controller pkg/cmd/controller/quota.go RunResourceQuotaManager
  - resource: clusterresourcequotas.quota.openshift.io
    field: .status
    source: openshift/cluster-policy-controller pkg/cmd/controller/quota.go RunClusterQuotaReconciliationController
