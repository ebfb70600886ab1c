// One controller: what it writes, what is refused, and what it is blamed for.

import { BigValueTextMode } from '@grafana/grafana-foundation-sdk/common';

import { RATE_WORDS } from './display.ts';
import {
  findings,
  findingsTable,
  involving,
  parties,
  READING_FINDINGS,
  STATUS_WORDS,
  timelineRows,
  withDetails,
} from './findings.ts';
import { clientConflicts, queueDepth, reconcileErrors, reconciles } from './other-metrics.ts';
import { anyOf, page, variable } from './page.ts';
import { busiest, type Line, stat, timeline, trend } from './panels.ts';
import {
  block,
  CLUSTER,
  constant,
  counterRate,
  firstOf,
  overClusters,
  type Query,
  replaceLabel,
  series,
} from './promql.ts';
import {
  bumps,
  bumpsByController,
  conflicts,
  errors,
  knownControllers,
  LOWER_BOUNDS,
  NAMING_CONTROLLERS,
  reads,
  requests,
  storedBytes,
  transitions,
} from './rates.ts';
import * as shared from './shared-panels.ts';
import { sight, Status, worst } from './status.ts';

const THIS = 'controller="$controller"';
const ITS_JOB = 'job=~"$controller_job"';

const controllerVariable = variable(
  'controller',
  'Controller',
  `label_values(${series('', `__name__=~"${NAMING_CONTROLLERS.join('|')}"`)}, controller)`,
).description('The program, by its field manager, ServiceAccount or alias.');

/** Nothing ties a scrape job to a field manager but its name, or that of its pods. */
const namedAlike = ['job', 'pod']
  .map((label) => `controller_runtime_reconcile_total{${CLUSTER}, ${label}=~\`.*\${controller:regex}.*\`}`)
  .join(' or ');

const jobVariable = anyOf(variable('controller_job', 'Its scrape job', `query_result(group by (job) (${namedAlike}))`))
  .regex('/job="([^"]+)"/')
  .description(
    "The job that scrapes the controller's own metrics. Jobs whose name or pods contain the controller's name are listed; type in any other.",
  );

const itsFindings = involving(findings(['controller']), THIS);

const itsStatus = firstOf(
  [],
  `${Status.Info} + max ${block(involving(`${series('hotloop_finding_severity')} > 0`, THIS, 'role="culprit"'))}`,
  `${block(worst(sight))} > ${Status.Fine}`,
  constant(Status.Fine, [], knownControllers(THIS)),
  `vector(${Status.NotSeen})`,
);

/** A controller can be both, through two of its reconcilers. Then it is a culprit. */
const itsRole = firstOf(['cluster', 'id'], parties(THIS, 'role="culprit"'), parties(THIS));

function rateStat(title: string, description: string, line: Line): ReturnType<typeof stat> {
  return stat({ title, description: `${description} Over the last few minutes.`, width: 5 }, line)
    .textMode(BigValueTextMode.ValueAndName)
    .decimals(2)
    .mappings(RATE_WORDS);
}

/** A figure for each source, which says whether it is exact. */
function bySource(query: Query, lowerBounds: string[]): Line {
  const summed = overClusters(['source'], query);
  return [replaceLabel(summed, 'bound', ' (at least)', 'source', lowerBounds.join('|')), '{{source}}{{bound}}'];
}

function detail(labels: string[], query: Query, legend: string, measured: Query): Line[] {
  return busiest([overClusters(labels, query), legend], measured);
}

const RESULT_COLORS = { ok: 'green', noop: 'yellow', conflict: 'red', exists: 'blue', rejected: 'purple' };

export const controller = page(
  'controller',
  'What one controller writes, what is refused, and what it is blamed for.',
  [
    {
      panels: [
        shared.verdict(
          {
            title: 'Status',
            description:
              "The worst alerting finding in which this controller is a culprit. With none, whether the exporter can see, and has seen a controller of this name. Being a victim is not the controller's fault.",
            width: 5,
          },
          itsStatus,
          STATUS_WORDS,
        ),
        shared.notWatchedStat(4),
        rateStat('Bumps/s', 'Writes that changed a resourceVersion.', [
          `sum ${block(bumpsByController(THIS))}`,
          'watch',
        ]),
        rateStat(
          'Conflicts/s',
          `Writes refused with a 409. ${shared.CONFLICT_SOURCES}`,
          bySource(conflicts(THIS), LOWER_BOUNDS.conflicts),
        ),
        rateStat('Errors/s', `Failed reconciles. ${shared.ERROR_SOURCES}`, bySource(errors(THIS), LOWER_BOUNDS.errors)),
        findingsTable(
          {
            title: 'Active findings',
            description: `Incidents that this controller causes (culprit) or only reacts to (victim). ${READING_FINDINGS}`,
            width: 24,
            height: 6,
          },
          'No active finding involves this controller.',
          withDetails(itsFindings, ['role'], itsRole),
          { title: 'Role', label: 'role', width: 90 },
        ),
        timeline(
          {
            title: 'Findings over time',
            description: 'Its status, then each finding that involved it, as a culprit or a victim.',
            width: 24,
            height: 5,
          },
          STATUS_WORDS,
          [itsStatus, 'Status'],
          timelineRows(involving(findings([]), THIS)),
        ),
      ],
    },
    {
      title: 'What it writes',
      panels: [
        trend(
          {
            title: 'Bumps by resource',
            description: 'Its writes that changed a resourceVersion.',
            width: 12,
            unit: 'wps',
            absent: shared.NO_BUMPS,
          },
          ...detail(['resource'], bumps(['resource'], THIS), '{{resource}}', bumps([], THIS)),
        ),
        shared.bumpsByChange(12, THIS),
        shared.busiestObjects(12, [], THIS),
        trend(
          {
            title: 'Condition transitions',
            description: 'Conditions whose status it changed. A steady line is a flap.',
            width: 12,
            unit: 'ops',
            absent: shared.NO_BUMPS,
          },
          ...detail(
            ['resource', 'condition'],
            transitions(['resource', 'condition'], THIS),
            '{{condition}} of {{resource}}',
            bumps([], THIS),
          ),
        ),
      ],
    },
    {
      title: 'What it costs',
      panels: [
        trend(
          {
            title: 'Bytes stored by resource',
            description: shared.STORED_BYTES,
            width: 12,
            unit: 'Bps',
            absent: shared.NO_BUMPS,
          },
          ...detail(['resource'], storedBytes(['resource'], THIS), '{{resource}}', storedBytes([], THIS)),
        ),
        trend(
          {
            title: 'Reads by resource and verb',
            description:
              'Its gets, lists and watches. A controller that reads from a cache makes a burst at its start, and few after.',
            width: 12,
            unit: 'reqps',
            absent: 'reads need an audit policy that logs them.',
          },
          ...detail(['resource', 'verb'], reads(['resource', 'verb'], THIS), '{{verb}} {{resource}}', reads([], THIS)),
        ),
      ],
    },
    {
      title: 'What fails',
      panels: [
        trend(
          {
            title: 'Conflicts by resource and reason',
            description:
              '`stale`: it wrote from an old copy. `apply`: another manager owns the field. `precondition`: the uid or version that it demanded was gone. ' +
              `The source is named last. ${shared.CONFLICT_SOURCES}`,
            width: 8,
            unit: 'reqps',
            absent: shared.NO_CONFLICT_SOURCE,
          },
          ...detail(
            ['resource', 'reason', 'source'],
            counterRate('hotloop_conflicts_total', ['resource', 'reason', 'source'], THIS),
            '{{resource}}: {{reason}} ({{source}})',
            conflicts(THIS),
          ),
        ),
        trend(
          {
            title: 'Errors by reconciler',
            description: `Failed reconciles, with the source named last. ${shared.ERROR_SOURCES}`,
            width: 8,
            unit: 'ops',
            absent: shared.NO_ERROR_SOURCE,
          },
          ...detail(
            ['reconciler', 'source'],
            replaceLabel(
              counterRate('hotloop_reconcile_errors_total', ['reconciler', 'source'], THIS),
              'reconciler',
              'unnamed',
              'reconciler',
              '',
            ),
            '{{reconciler}} ({{source}})',
            errors(THIS),
          ),
        ),
        trend(
          {
            title: 'Write requests by result',
            description:
              'Every write that it sent. `noop` was accepted and stored nothing; `exists` is a create of what is already there.',
            width: 8,
            unit: 'reqps',
            absent: 'requests need the audit log.',
            stacked: true,
            colors: RESULT_COLORS,
          },
          [overClusters(['result'], requests(['result'], THIS)), '{{result}}'],
        ),
      ],
    },
    {
      title: 'Its own metrics (choose its scrape job above)',
      panels: [
        reconciles(6, ITS_JOB),
        reconcileErrors(6, ITS_JOB),
        clientConflicts(6, ITS_JOB),
        queueDepth(6, ITS_JOB),
      ],
    },
  ],
  [controllerVariable, jobVariable],
);
