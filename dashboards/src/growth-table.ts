// What exists of each resource, and how fast it grows.

import { block, overReplicas, type Query, REPLICA, series } from './promql.ts';
import { NO_WATCH } from './shared-panels.ts';
import { CLUSTER_COLUMN, table, type ValueColumn } from './table.ts';

/** Long enough to smooth over a rollout, and short enough to show a storm while there is time to act. */
const WINDOW = '15m';

const objects = series('hotloop_objects');
const bytes = series('hotloop_object_bytes');

function perHour(gauge: Query): Query {
  return `round(3600 * deriv(${gauge}[${WINDOW}]))`;
}

/** Every column must have every row, so a resource is shown once it has both a present value and a slope. */
function column(title: string, unit: string, query: Query): ValueColumn {
  const shown = `${query}\nand on (${REPLICA}, resource) ${block(`${objects} and ${perHour(objects)}`)}`;
  return { title, unit, width: 90, query: overReplicas(['resource'], shown) };
}

export const growingResources = table(
  {
    title: 'Fastest-growing resources',
    description: `What exists of each watched resource, with its size as JSON, and its growth an hour over the last ${WINDOW}.`,
    width: 12,
    height: 9,
    empty: `Not measured: ${NO_WATCH}`,
    sortBy: ['Size/h', 'Size'],
  },
  CLUSTER_COLUMN,
  { title: 'Resource', label: 'resource' },
  column('Size/h', 'bytes', perHour(bytes)),
  column('Objects/h', 'short', perHour(objects)),
  column('Size', 'bytes', bytes),
  column('Objects', 'short', objects),
);
