// The exporter's metrics, and the PromQL that reads them the same way in every panel: within the
// dashboard's variables, rated per replica, then the maximum over replicas, cluster by cluster.
// No query needs a recording rule.

export type Query = string;

/** A `cluster` label that is absent matches the variable's "All", and groups as the empty string. */
export const CLUSTER = 'cluster=~"$cluster"';
const SCOPE = [CLUSTER, 'job=~"$job"', 'instance=~"$instance"'];

/** The labels that tell one exporter process from another. */
export const REPLICA = 'cluster, job, instance';

const COUNTER_LABELS = {
  hotloop_resource_version_bumps_total: ['controller', 'resource', 'change'],
  hotloop_conflicts_total: ['controller', 'reconciler', 'resource', 'reason', 'source'],
  hotloop_reconcile_errors_total: ['controller', 'reconciler', 'source'],
  hotloop_write_requests_total: ['controller', 'reconciler', 'resource', 'result'],
  hotloop_read_requests_total: ['controller', 'resource', 'verb', 'result'],
  hotloop_stored_bytes_total: ['controller', 'resource'],
  hotloop_condition_transitions_total: ['controller', 'resource', 'condition'],
  hotloop_leader_changes_total: ['namespace', 'name'],
  hotloop_relists_total: ['resource'],
  hotloop_observations_total: ['source'],
  hotloop_input_skipped_total: ['source', 'reason'],
  hotloop_evictions_total: ['table'],
  hotloop_series_dropped_total: [],
} as const;

export type Counter = keyof typeof COUNTER_LABELS;
export type LabelOf<C extends Counter> = (typeof COUNTER_LABELS)[C][number];

export function series(metric: string, ...matchers: string[]): Query {
  return `${metric}{${[...SCOPE, ...matchers].join(', ')}}`;
}

export function rate(selector: Query): Query {
  return `rate(${selector}[$__rate_interval])`;
}

/**
 * Puts the object's namespace in `namespace`. A scrape without honor_labels has the exporter's own there, as it then has
 * on hotloop_scrape_info, and the object's, if it has one, in `exported_namespace`.
 */
export function withObjectNamespace(query: Query): Query {
  const overwritten = `on (${REPLICA}, namespace) ${series('hotloop_scrape_info')}`;
  return [
    replaceLabel(`${query}\nand ${overwritten}`, 'namespace', '$1', 'exported_namespace', '(.*)'),
    replaceLabel(`${query}\nunless ${overwritten}`, 'namespace', '$1', 'exported_namespace', '(.+)'),
  ].join('\nor ');
}

/** One series for each cluster and set of labels, however many replicas report it. */
export function overReplicas(labels: readonly string[], query: Query): Query {
  return `max by (${['cluster', ...labels].join(', ')}) ${block(query)}`;
}

/** Sums `without` the counter's other labels, so that a second Prometheus's copy of a replica is not added to it. */
export function total<C extends Counter>(counter: C, keep: readonly LabelOf<C>[], rates: Query): Query {
  const labels: readonly LabelOf<C>[] = COUNTER_LABELS[counter];
  const others = labels.filter((label) => !keep.includes(label));
  return overReplicas(keep, others.length ? `sum without (${others.join(', ')}) ${block(rates)}` : rates);
}

export function counterRate<C extends Counter>(counter: C, keep: readonly LabelOf<C>[], ...matchers: string[]): Query {
  return total(counter, keep, rate(series(counter, ...matchers)));
}

export function overClusters(labels: readonly string[], query: Query): Query {
  return `sum by (${labels.join(', ')}) ${block(query)}`;
}

/** For each set of `labels`, the result of the first query that has one. */
export function firstOf(labels: readonly string[], ...queries: Query[]): Query {
  return queries.map((query) => (query.includes('\n') ? block(query) : query)).join(`\nor on (${labels.join(', ')})\n`);
}

/** Keeps the labels of `query` and replaces its value. */
export function constant(value: number, labels: readonly string[], query: Query): Query {
  return `${value} * group by (${labels.join(', ')}) ${block(query)}`;
}

export function withLabel(query: Query, label: string, text: string): Query {
  return replaceLabel(query, label, text, '', '');
}

export function replaceLabel(query: Query, label: string, text: string, from: string, pattern: string): Query {
  return call('label_replace', query, [label, text, from, pattern]);
}

export function joinLabels(query: Query, label: string, separator: string, ...from: string[]): Query {
  return call('label_join', query, [label, separator, ...from]);
}

/** Puts a label's value between two texts, which vanish with it where it is absent. */
export function wrapLabel(query: Query, label: string, before: string, from: string, after = ''): Query {
  return replaceLabel(query, label, `${before}$1${after}`, from, '(.+)');
}

/** In parentheses, laid out for whoever opens the panel's editor. */
export function block(query: Query): Query {
  return query.includes('\n') || query.length > 80 ? `(\n${query.replace(/^/gm, '  ')}\n)` : `(${query})`;
}

function call(name: string, query: Query, strings: string[]): Query {
  return name + block(`${query},\n${strings.map((text) => JSON.stringify(text)).join(', ')}`);
}
