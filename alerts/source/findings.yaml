# One entry per kind of finding. Each becomes a warning and a critical rule, worded by description.tmpl.
#   headline         follows the controller's name in the summary, and is followed by the object
#   patterns         the cause, for each value of the `pattern` label
#   action           what the person on call can do; $target names the object as kubectl takes it
#   pattern_actions  the same, for a pattern that needs another
#   seen_by_watch    false if only the audit log, a log or Events show it
#   always_critical  true if the fault itself is the harm
#   always_fast      true if a restarted exporter finds it again within minutes, whatever its pace
hot_loop:
  headline: is in a hot loop on
  meaning: The object is rewritten again and again, and never settles.
  patterns:
    timestamps: only timestamps change.
    volatile_value: a value that differs on every pass, such as a request id or a salt, is written back.
    reorder: the same items are written in a new order.
    growth: the object grows with every pass, until etcd refuses it.
    counter: every pass raises a counter, which starts the next pass.
    no_change: new versions are stored although no field changes.
    backoff: every pass writes and then fails, so retries slow the loop and never end it.
  action: >-
    If pods are being replaced or the API server suffers, pause the object or scale the controller to zero; a restart
    rarely helps. Its author must write only when something has really changed.
  pattern_actions:
    backoff: >-
      The object is not being looked after. Find the error in the controller's log, and correct what it names;
      a restart only resets the delay.

field_fight:
  headline: is in a fight over
  meaning: Writers keep undoing each other's change, so neither value holds.
  patterns:
    rivals: different controllers want different values.
    one_name: two copies of one program, or two loops within it, want different values.
  action: Choose one owner for the field, and take it out of the other's manifest or settings.
  pattern_actions:
    one_name: >-
      Look for a second installation, or for replicas that run without leader election, and stop one.
      If there is only one, its author must give the field to one loop.

recreate_loop:
  headline: is in a recreate loop on
  meaning: The same thing is created again and again.
  patterns:
    same_name: it is deleted and created again under one name.
    generated_name: it is deleted and created again under a new name.
    pile_up: new copies are created and the old ones stay, so etcd fills up.
  action: >-
    Read the controller's log to learn why it deletes the object, or does not accept the one that is there.
    If pods are being replaced or copies pile up, scale the controller to zero first.

condition_flap:
  headline: keeps flipping a condition of
  meaning: A condition keeps going bad and recovering, so whatever reads it cannot trust it.
  action: >-
    Catch the reason while the condition is bad, with `kubectl get {{ $target }} -w -o yaml`,
    and repair the dependency that it names.

degraded_by_conflict:
  headline: reports a 409 Conflict as a fault of
  meaning: A condition goes bad with a 409 as its message. That is a lost race, and rarely an outage.
  action: >-
    Restart nothing for this condition alone, and distrust other alerts that rest on it.
    The controller's author must retry a conflict instead of reporting it.

conflict_loop:
  headline: keeps getting 409 Conflict on
  meaning: Writes keep being refused and retries do not get through, so the change may never be stored.
  patterns:
    stale_retry: the retry sends the same outdated copy without reading again.
    contention: several writers update the whole object at once.
    apply: a server-side Apply sets a field that another manager owns.
  action: >-
    See who else writes there with `kubectl get {{ $target }} --show-managed-fields -o yaml`, and leave each field
    one owner. The controller's author must read again before a retry, or use Patch.
  pattern_actions:
    stale_retry: >-
      Check what is missing with `kubectl get {{ $target }} -o yaml`, and roll the controller back if this is new.
      Its author must read again before a retry, or use Patch.
    apply: >-
      Find the field's owner with `kubectl get {{ $target }} --show-managed-fields -o yaml`, and take the field out of
      one side's manifest or settings.
  seen_by_watch: false

error_loop:
  headline: keeps failing to reconcile
  meaning: Every attempt fails, so the object does not reach its desired state.
  patterns:
    hot: it retries at once, with no back-off.
    refused: the API server refuses the controller's own request, as invalid, too large or not permitted.
    widespread: most of the controller's objects fail, so look for what they share.
  action: >-
    Read the error in `kubectl describe {{ $target }}` or in the controller's log,
    and correct the spec, permission or dependency that it names.
  pattern_actions:
    refused: >-
      The exporter's page names the request and the class of refusal. Grant a missing permission to the controller's
      ServiceAccount; for an invalid request, apply the CRDs of its version, or roll it back.
  seen_by_watch: false

noop_writes:
  headline: keeps sending writes that change nothing to
  meaning: Nothing is stored, but each request passes admission webhooks and enters the audit log.
  action: >-
    This can wait for working hours unless the API server is overloaded.
    The controller's author must compare only the fields that it sets, and skip the write when they match.
  seen_by_watch: false
  always_fast: true

stuck_lock:
  headline: has no working leader behind the lock
  meaning: Its pods look healthy, but none of them reconciles anything.
  patterns:
    dead_holder: the pod that holds the lock was evicted, has exited, keeps crashing, is gone or is on a dead node.
    not_renewed: the holder has stopped renewing the lock, and no standby takes over.
  action: >-
    Find the holder (the owner, or holderIdentity) with `kubectl get {{ $target }} -o yaml`, make sure that it has
    stopped working, and delete that pod. If nobody takes over, restart the controller's other pods.
  always_critical: true
  always_fast: true

leader_flap:
  headline: keeps changing leader on the lock
  meaning: Each new leader starts from nothing, so little work gets done.
  action: >-
    Check the controller's pods for restarts, OOM kills and CPU throttling, then the API server's latency.
    A longer lease duration and renew deadline buy time.

write_storm:
  headline: is filling etcd with
  meaning: It stores far more than its work explains. A full etcd makes the cluster read-only.
  patterns:
    revisions: large objects are stored again and again with nothing new in them.
    objects: objects are created much faster than anything consumes or deletes them.
    events: Events say the same thing several times a second.
  action: >-
    See how much room etcd has left under "Who fills etcd" on the Overview dashboard. If it is short, scale the
    controller to zero; otherwise lengthen its interval, or turn off the feature that writes.
  pattern_actions:
    objects: >-
      Count them with `kubectl get {{ $resource }}{{ $scope }} --no-headers | wc -l`. Repair whatever should consume or
      delete them, or scale the controller to zero, and then delete the surplus in small batches.
  always_fast: true

read_storm:
  headline: keeps reading
  meaning: It keeps asking the API server for what has not changed, which slows every other client.
  patterns:
    get: it gets the same object again and again, without a cache.
    list: it lists the same objects again and again, instead of watching them.
    rewatch: its watch ends and starts again at once.
  action: >-
    If the API server suffers, give the controller's ServiceAccount a FlowSchema with a small share, or scale it to
    zero. Its author must read from an informer's cache.
  pattern_actions:
    rewatch: >-
      Look in the controller's log for why the watch ends, and for a proxy that cuts long connections.
      Its author must resume from the last resourceVersion, and back off.
  seen_by_watch: false
  always_fast: true

split_brain:
  headline: has a second leader beside the holder of the lock
  meaning: A pod that does not hold the lock keeps writing what the leader writes, so they can undo each other's work.
  action: >-
    Find the holder with `kubectl get {{ $target }} -o yaml`, and delete the other pod, which the exporter's page
    names. If its replacement does the same, run one replica until leader election is turned on in all of them.
  seen_by_watch: false
  always_fast: true
