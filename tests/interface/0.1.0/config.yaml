# Every key that 0.1.0 reads.
resources:
  include: [configmaps, "*.apps"]
  exclude: ["*.wgpolicyk8s.io"]

aliases:
  "clock-*": timekeeper

knownWriters:
  - controller: queue-poller
    resource: configmaps
    field: .data.polled
    reason: Polls fast by design.

ignore:
  - kind: field_fight
    controller: left-operator
    resource: configmaps
    namespace: "*"
    name: contested
    field: .data.side
    reason: A migration is under way.

thresholds:
  hotWritesPerSecond: 0.7
  criticalWritesPerSecond: 10
  sustainedSeconds: 30
  fightRounds: 4
  flapRounds: 4
  recreations: 5
  leaderChanges: 5
  stuckLockSeconds: 60
  failingSeconds: 180
