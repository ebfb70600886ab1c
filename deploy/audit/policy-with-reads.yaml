# policy.yaml, and also who read what, so that read storms are found. No object's content is logged.
apiVersion: audit.k8s.io/v1
kind: Policy
# A watch would otherwise be logged when it starts as well as when it ends.
omitStages: [RequestReceived, ResponseStarted]
rules:
  # Reviews are sent as creates, many of them, and store nothing.
  - level: None
    resources:
      - group: authentication.k8s.io
      - group: authorization.k8s.io
  # Probes, scrapes and discovery read no object.
  - level: None
    nonResourceURLs: ["*"]
  # The API server's own reads. Its writes stay, since their absence is how an outage of the log shows.
  - level: None
    users: [system:apiserver]
    verbs: [get, list, watch]
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection, get, list, watch]
