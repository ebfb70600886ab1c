// Is anything wrong, and who?

import { CONTROLLER_COLUMN, controllersTable } from './controllers-table.ts';
import { ABSENT, ABSENT_WORDS, colorFrom } from './display.ts';
import { findings, findingsTable, READING_FINDINGS, STATUS_WORDS, timelineRows } from './findings.ts';
import { growingResources } from './growth-table.ts';
import { CONTROLLER_OF_SERIES, drillDown } from './links.ts';
import { apiServerConflicts, clientConflicts, etcdSize, reconcileErrors } from './other-metrics.ts';
import { page } from './page.ts';
import { busiest, inCluster, type Line, LINES, refId, stat, timeline, trend } from './panels.ts';
import { block, constant, firstOf, overReplicas, type Query, rate, series, withObjectNamespace } from './promql.ts';
import { bumps, conflicts, errors, storedBytes, transitions } from './rates.ts';
import * as shared from './shared-panels.ts';
import { findingCount, notWatched, seeing, sight, status, worst } from './status.ts';
import { table, type ValueColumn } from './table.ts';

const statusStat = shared.verdict(
  {
    title: 'Status',
    description:
      'The worst finding that alerts, over the chosen clusters. With none: **Nothing wrong** only if the exporter sees; ' +
      "**Partly blind** if a fault could be going on unseen, and the exporter's page says why; **Blind** if it sees nothing; " +
      '**No exporter** if a cluster that had one within a day has none.',
    width: 5,
  },
  worst(status),
  STATUS_WORDS,
);

const SEVERITIES = [
  ['critical', '== 2', 'red'],
  ['warning', '== 1', 'orange'],
  ['info', '== 0', 'blue'],
] as const;

const findingsStat = stat(
  {
    title: 'Findings',
    description:
      'Active findings. **Critical** does harm now, **warning** is a sustained fault, and **info** is worth knowing and does not alert.',
    width: 7,
  },
  ...SEVERITIES.map(([name, comparison]): Line => [
    `sum ${block(findingCount(comparison))}\nor vector(${ABSENT})`,
    name,
  ]),
).mappings([ABSENT_WORDS]);
for (const [name, , color] of SEVERITIES) {
  findingsStat.overrideByName(name, [{ id: 'thresholds', value: colorFrom('text', [1, color]).build() }]);
}

function byController(
  title: string,
  description: string,
  unit: string,
  absent: string,
  query: Query,
): ReturnType<typeof trend> {
  return trend(
    { title, description: `${description} The ${LINES} highest at each moment.`, width: 8, height: 9, unit, absent },
    ...busiest(inCluster([overReplicas(['controller'], query), '{{controller}}']), query),
  ).overrideByQuery(refId(0), [{ id: 'links', value: [CONTROLLER_OF_SERIES] }]);
}

function clusterCount(title: string, query: Query): ValueColumn {
  return {
    title,
    query: firstOf(['cluster'], query, constant(ABSENT, ['cluster'], sight)),
    words: [ABSENT_WORDS],
    color: 'text',
  };
}

const clustersTable = table(
  {
    title: 'Clusters',
    description: 'Each cluster that has had an exporter within a day, the worst first.',
    width: 24,
    empty: 'Not measured: no exporter was found.',
    sortBy: ['Status'],
  },
  {
    title: 'Cluster',
    label: 'cluster',
    link: drillDown('Show only this cluster', 'overview', { cluster: '__data.fields.Cluster' }),
  },
  { title: 'Status', query: status, words: [STATUS_WORDS], color: 'background' },
  clusterCount('Critical', findingCount('== 2')),
  clusterCount('Warning', findingCount('== 1')),
  clusterCount('Resources not watched', notWatched),
);

export const overview = page('overview', 'Is any controller in a loop, and which?', [
  {
    panels: [
      statusStat,
      shared.notWatchedStat(4),
      findingsStat,
      shared.sourcesStat(8),
      findingsTable(
        {
          title: 'Active findings',
          description: `One row for each incident, the worst first. ${READING_FINDINGS}`,
          width: 24,
        },
        'No active findings.',
        findings(['controller']),
      ),
      controllersTable,
    ],
  },
  {
    title: 'Trends',
    panels: [
      byController(
        'Bumps by controller',
        'Writes that changed a resourceVersion.',
        'wps',
        shared.NO_BUMPS,
        bumps(['controller']),
      ),
      byController(
        'Conflicts by controller',
        `Writes refused with a 409. ${shared.CONFLICT_SOURCES}`,
        'reqps',
        shared.NO_CONFLICT_SOURCE,
        conflicts(),
      ),
      byController(
        'Errors by controller',
        `Failed reconciles. ${shared.ERROR_SOURCES}`,
        'ops',
        shared.NO_ERROR_SOURCE,
        errors(),
      ),
      timeline(
        {
          title: 'Findings over time',
          description: 'The status, then each finding while it was active.',
          width: 24,
          height: 7,
        },
        STATUS_WORDS,
        [worst(status), 'Status'],
        timelineRows(findings([])),
      ),
      shared.busiestObjects(15, [CONTROLLER_COLUMN]),
      shared.bumpsByChange(9),
      trend(
        {
          title: 'Condition transitions',
          description: 'Conditions that changed their status. A rollout makes a burst; a steady line is a flap.',
          width: 12,
          unit: 'ops',
          absent: shared.NO_WATCH,
        },
        ...busiest(inCluster([transitions(['resource', 'condition']), '{{condition}} of {{resource}}']), seeing),
      ),
      trend(
        {
          title: 'Leader changes',
          description: 'Leader locks that changed hands. One is a restart or a rollout; a steady line is a flap.',
          width: 12,
          unit: 'opm',
          absent: 'no exporter is watching Leases.',
        },
        ...busiest(
          inCluster([
            `60 * ${overReplicas(['namespace', 'name'], withObjectNamespace(rate(series('hotloop_leader_changes_total'))))}`,
            '{{namespace}}/{{name}}',
          ]),
          `${series('hotloop_resource_watch_up', 'resource="leases.coordination.k8s.io"')} == 1`,
        ),
      ),
    ],
  },
  {
    title: 'Who fills etcd',
    panels: [
      byController(
        'Bytes stored by controller',
        shared.STORED_BYTES,
        'Bps',
        shared.NO_BUMPS,
        storedBytes(['controller']),
      ).span(6),
      growingResources,
      etcdSize(6, 9),
    ],
  },
  { title: 'Cluster by cluster', collapsed: true, panels: [clustersTable] },
  {
    title: "Controllers' and the API server's own metrics",
    collapsed: true,
    panels: [reconcileErrors(8), clientConflicts(8), apiServerConflicts(8)],
  },
]);
