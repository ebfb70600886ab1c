# The recording rules that the finding alerts read. They run just before those, in the same group.
# A restarted exporter knows nothing of its predecessor's findings, so each rule reads its own last result.

# For each finding that alerts, when the process that last reported it had started. The series ends at once if that
# process, or an older one, still runs, since then the finding has resolved. Otherwise it waits for a successor to look.
- record: id:hotloop_reporter_start_time_seconds:min
  expr: |-
    min by (cluster, id, pace) (
      0 * (
        label_replace(
          hotloop_finding_severity{kind=~"<<always_fast>>"} > 0
          or
          hotloop_finding_severity > 0
          and on (cluster, job, instance, controller, resource, namespace, exported_namespace, name) hotloop_object_bumps_per_second > 0.5,
          "pace", "fast", "", ""
        )
        or on (cluster, id)
        label_replace(hotloop_finding_severity > 0, "pace", "slow", "", "")
      )
      + on (cluster, job, instance) group_left () max by (cluster, job, instance) (process_start_time_seconds)
    )
    or on (cluster, id)
    min by (cluster, id, pace) (
      id:hotloop_reporter_start_time_seconds:min
      and on (cluster) last_over_time(hotloop_build_info[<<slow_minutes>>m])
      unless
      id:hotloop_reporter_start_time_seconds:min >= on (cluster) group_left () <<oldest_start>>
      unless
      (id:hotloop_reporter_start_time_seconds:min{pace="fast"} and on (cluster) time() - <<oldest_start>> > <<fast_minutes>> * 60)
      unless on (cluster)
      time() - <<oldest_start>> > <<slow_minutes>> * 60
    )

# One series for each finding, however many replicas report it. The object's namespace has a label of its own here,
# because some platforms overwrite `namespace` on whatever a rule gives.
- record: id:hotloop_finding_severity:max
  expr: |-
    max by (cluster, id, kind, controller, resource, object_namespace, name) (
      <<live_findings>>
    )
    or on (cluster, id)
    max by (cluster, id, kind, controller, resource, object_namespace, name) (
      id:hotloop_finding_severity:max and on (cluster, id) id:hotloop_reporter_start_time_seconds:min
    )

# The findings that get an alert, when there are too many. Critical ones come first, a flood of one kind or controller
# cannot crowd out the others, and among equals one that has an alert keeps it.
- record: id:hotloop_alert_priority:topk
  expr: |-
    topk by (cluster) (
      <<max_alerting_findings>>,
      sum by (cluster, id) (
        id:hotloop_finding_severity:max
        + on (cluster, kind) group_left () 1 / count by (cluster, kind) (id:hotloop_finding_severity:max)
        + on (cluster, controller) group_left () 1 / count by (cluster, controller) (id:hotloop_finding_severity:max)
        or
        0.1 * group by (cluster, id) (id:hotloop_alert_priority:topk and on (cluster, id) id:hotloop_finding_severity:max)
      )
    )
