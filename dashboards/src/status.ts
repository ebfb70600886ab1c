// The verdict on a cluster. "Nothing wrong" has to be earned: it takes an exporter that is there, sees and keeps up.

import { block, constant, firstOf, overReplicas, type Query, rate, REPLICA, series } from './promql.ts';

/** Worse is larger, so that `max` gives a fleet's status. A finding's code is `Info` plus its severity. */
export enum Status {
  /** Of one controller only: a mistyped name must not read as good news. */
  NotSeen = -2,
  Fine = 0,
  PartlyBlind = 1,
  Blind = 2,
  NoExporter = 3,
  Info = 10,
  Warning = 11,
  Critical = 12,
}

export enum SourceState {
  Off = 0,
  Up = 1,
  Down = 2,
  Unknown = 3,
}

/** How long a cluster whose exporter has vanished still counts as one that should have it. */
const MEMORY = '1d';

/** A fast loop is meant to be named within a minute, which an engine this far behind cannot do. */
export const MAX_LAG_SECONDS = 60;

export const running = series('hotloop_build_info');
export const resourceUp = series('hotloop_resource_watch_up');

/** Exporters seen lately, and targets of that name which Prometheus still tries to scrape. */
const expected = `last_over_time(${running}[${MEMORY}])\nor ${series('up', 'job=~".*hotloop.*"')}`;

/** Replicas that watch something. A forbidden resource leaves the source up, even when all of them are forbidden. */
export const seeing = `${resourceUp} == 1\nunless on (${REPLICA}) ${series('hotloop_source_up', 'source="watch"')} == 0`;

/** The exporter's own verdict, as its page gives it. */
function coverage(matcher: string): Query {
  return `${series('hotloop_coverage', matcher)} == 1`;
}

/** Beside the verdict stand the causes that an exporter from before it shows too. */
const impaired = [
  coverage('state!="full"'),
  `${series('hotloop_over_capacity')} == 1`,
  `${series('hotloop_source_up')} == 0`,
  series('hotloop_resource_watch_up', 'reason="error"'),
  `${series('hotloop_lag_seconds')} > ${MAX_LAG_SECONDS}`,
  `${rate(series('hotloop_input_skipped_total', 'reason="overload"'))} > 0`,
].join('\nor ');

/** By cluster, how well its best replica sees. */
export const sight = firstOf(
  ['cluster'],
  constant(Status.Fine, ['cluster'], `${seeing}\nunless on (${REPLICA}) ${block(impaired)}`),
  constant(Status.PartlyBlind, ['cluster'], `${seeing}\nunless on (${REPLICA}) ${coverage('state="blind"')}`),
  constant(Status.Blind, ['cluster'], running),
  constant(Status.NoExporter, ['cluster'], expected),
);

/** By cluster, its worst finding that alerts, else its sight. */
export const status = firstOf(
  ['cluster'],
  `${Status.Info} + ${overReplicas([], `${series('hotloop_finding_severity')} > 0`)}`,
  sight,
);

export function worst(byCluster: Query): Query {
  return `max ${block(byCluster)}\nor vector(${Status.NoExporter})`;
}

/** Zero for each cluster that is seen, so that a count of nothing differs from no count. */
export const zeroWhereSeen = constant(0, ['cluster'], seeing);

export const notWatched = firstOf(
  ['cluster'],
  `count by (cluster) ${block(`${overReplicas(['resource'], resourceUp)} == 0`)}`,
  zeroWhereSeen,
);

export function findingCount(comparison: string): Query {
  const findings = overReplicas(['id'], series('hotloop_finding_severity'));
  return firstOf(['cluster'], `count by (cluster) ${block(`${findings} ${comparison}`)}`, zeroWhereSeen);
}

/** The worst state of one source over the chosen clusters. */
export function sourceState(source: string): Query {
  const up = series('hotloop_source_up', `source="${source}"`);
  const byCluster = firstOf(
    ['cluster'],
    constant(SourceState.Up, ['cluster'], source === 'watch' ? seeing : `${up} == 1`),
    constant(SourceState.Down, ['cluster'], up),
    constant(SourceState.Off, ['cluster'], running),
    constant(SourceState.Unknown, ['cluster'], expected),
  );
  return `max ${block(byCluster)}\nor vector(${SourceState.Unknown})`;
}
