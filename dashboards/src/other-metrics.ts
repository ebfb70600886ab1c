// Metrics that controllers and the API server export themselves, where Prometheus has them. They stay in panels of their
// own, since their `controller` label is our `reconciler` and their 409s include AlreadyExists.

import { busiest, inCluster, type Line, trend } from './panels.ts';
import { block, CLUSTER, type Query, rate } from './promql.ts';

type Panel = ReturnType<typeof trend>;

const NO_CONTROLLER_RUNTIME = 'Prometheus has no controller-runtime metrics that match.';
const BY_RECONCILER = ['cluster', 'job', 'controller'];
const RECONCILER_LEGEND = '{{controller}} of {{job}}';

function selector(metric: string, matchers: string[]): Query {
  return `${metric}{${[CLUSTER, ...matchers].join(', ')}}`;
}

/** Each replica of a controller counts only its own work, so these add up. */
function summed(labels: string[], metric: string, matchers: string[]): Query {
  return `sum by (${labels.join(', ')}) ${block(rate(selector(metric, matchers)))}`;
}

function byReconciler(title: string, description: string, width: number, metric: string, matchers: string[]): Panel {
  return trend(
    { title, description, width, unit: 'ops', absent: NO_CONTROLLER_RUNTIME },
    ...busiest(inCluster([summed(BY_RECONCILER, metric, matchers), RECONCILER_LEGEND]), summed([], metric, matchers)),
  );
}

/** There is no series for 409 until the first, so any request at all shows that they are measured. */
function conflicts(metric: string, labels: string[], legend: string, matchers: string[], anyRequest: string): Line[] {
  const query = summed(['cluster', ...labels], metric, [...matchers, 'code="409"']);
  return busiest(inCluster([query, legend]), summed([], metric, [...matchers, anyRequest]));
}

export function reconciles(width: number, ...matchers: string[]): Panel {
  const description =
    'From `controller_runtime_reconcile_total`. Many reconciles with few bumps is a loop that writes nothing, or writes outside the cluster.';
  return byReconciler('Reconciles', description, width, 'controller_runtime_reconcile_total', matchers);
}

export function reconcileErrors(width: number, ...matchers: string[]): Panel {
  const description = 'From `controller_runtime_reconcile_errors_total`, by reconciler and scrape job.';
  return byReconciler('Reconcile errors', description, width, 'controller_runtime_reconcile_errors_total', matchers);
}

export function queueDepth(width: number, ...matchers: string[]): Panel {
  const description =
    'From `workqueue_depth`. A queue that never drains means that one looping object delays all the others.';
  const depth = selector('workqueue_depth', matchers);
  return trend(
    { title: 'Work queue depth', description, width, unit: 'short', absent: NO_CONTROLLER_RUNTIME },
    ...busiest(inCluster([`sum by (cluster, job, name) (${depth})`, '{{name}} of {{job}}']), depth),
  );
}

export function clientConflicts(width: number, ...matchers: string[]): Panel {
  const description =
    'From `rest_client_requests_total`, by scrape job. Unlike conflicts, these include AlreadyExists.';
  const absent = 'Prometheus has no client-go metrics that match.';
  return trend(
    { title: '409s received', description, width, unit: 'reqps', absent },
    ...conflicts('rest_client_requests_total', ['job'], '{{job}}', matchers, 'code="200"'),
  );
}

export function apiServerConflicts(width: number): Panel {
  const description =
    'From `apiserver_request_total`, by resource. Unlike conflicts, these include AlreadyExists, and name no controller.';
  const absent = 'Prometheus does not scrape the API server.';
  return trend(
    { title: '409s from the API server', description, width, unit: 'reqps', absent },
    ...conflicts('apiserver_request_total', ['group', 'resource'], '{{resource}} {{group}}', [], 'verb="LIST"'),
  );
}

export function etcdSize(width: number, height: number): Panel {
  const description =
    "The database's file, from `apiserver_storage_size_bytes` (Kubernetes 1.28 or later), and where the last hour's trend leads. " +
    'At its quota, which is 2 GiB unless raised, the cluster is read-only. The file shrinks only when it is defragmented.';
  const size = selector('apiserver_storage_size_bytes', []);
  const ahead = `clamp_min(predict_linear(${size}[1h], 6 * 3600), 0)\nand ${size}`;
  const absent = "Prometheus does not have the API server's storage metrics.";
  return trend(
    { title: 'etcd database size', description, width, height, unit: 'bytes', absent },
    inCluster([`max by (cluster) (${size})`, 'now']),
    inCluster([`max by (cluster) ${block(ahead)}`, 'six hours on']),
  );
}
