name: kube-apiserver
controllers: [kube-apiserver, k3s, kubelite]
reports:
  # Admission raises what is used, and the quota controller lowers it.
  - resource: resourcequotas
    field: .status.used
    source: kubernetes/apiserver pkg/admission/plugin/resourcequota/resource_access.go UpdateQuotaStatus
