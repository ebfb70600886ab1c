name: client-go
logs:
  # The kubelet's failures are an application's, not a controller's.
  - failed: [Error syncing, error syncing]
    message: '[Ee]rror syncing\b(?:[\w ]*? ["'']?(?<key>[\w.:-]+/[\w.:-]*\w)|[\w ]*? ["''](?<name>[\w.:-]+)["''])?'
    unless: ["Error syncing pod, skipping"]
    source: kubernetes/sample-controller controller.go processNextWorkItem
  - failed: ['" failed']
    message: '[Ss]ync(?:ing)? "(?<key>[^"]+)" failed'
    source: kubernetes/kubernetes pkg/controller/replicaset/replica_set.go processNextWorkItem
  - failed: ["failed with :"]
    message: '(?<key>\S+) failed with :'
    source: kubernetes/kubernetes pkg/controller/daemon/daemon_controller.go processNextWorkItem
  - failed: ["failed with:"]
    message: '^(?<key>[\w.-]+/[\w.-]+) failed with:'
    source: kubernetes/kubernetes pkg/controller/volume/ephemeral/controller.go processNextWorkItem
