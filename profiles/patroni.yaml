name: patroni
controllers: [Patroni]
# It keeps its leader key and each member's position in annotations, and loop_wait can be 1 s.
timers:
  - resource: configmaps
    field: .metadata.annotations
    everySeconds: 0.5
    source: patroni/patroni patroni/dcs/kubernetes.py update_leader
  - resource: endpoints
    field: .metadata.annotations
    everySeconds: 0.5
    source: patroni/patroni patroni/dcs/kubernetes.py update_leader
  - resource: pods
    field: .metadata.annotations.status
    everySeconds: 0.5
    source: patroni/patroni patroni/dcs/kubernetes.py touch_member
