// Bumps, conflicts and errors. Each query returns 0 only where a source could have seen more, and nothing elsewhere.

import {
  block,
  constant,
  counterRate,
  firstOf,
  type LabelOf,
  type Query,
  rate,
  REPLICA,
  series,
  total,
  withLabel,
} from './promql.ts';
import { notWatched, seeing } from './status.ts';

export const CONTROLLER = ['cluster', 'controller'];

const BUMPS = 'hotloop_resource_version_bumps_total';
const CONFLICTS = 'hotloop_conflicts_total';
const ERRORS = 'hotloop_reconcile_errors_total';
const READS = 'hotloop_read_requests_total';
const STORED = 'hotloop_stored_bytes_total';
const REQUESTS = 'hotloop_write_requests_total';
const TRANSITIONS = 'hotloop_condition_transitions_total';

/** Sources that see only some of what they count. */
export const LOWER_BOUNDS = { conflicts: ['events'], errors: ['events', 'audit'] };

export const NAMING_CONTROLLERS = [BUMPS, REQUESTS, READS, CONFLICTS, ERRORS, 'hotloop_finding_party'];

/** One series of value 1 for each. */
export function knownControllers(...matchers: string[]): Query {
  return NAMING_CONTROLLERS.map(
    (metric) => `group by (${CONTROLLER.join(', ')}) (${series(metric, ...matchers)})`,
  ).join('\nor ');
}

/** A counter stands still while its watch is down, which is not a rate of zero. */
function whileWatched(counter: string, matchers: string[]): Query {
  return `${rate(series(counter, ...matchers))}\nunless on (${REPLICA}, resource) ${series('hotloop_resource_watch_up')} == 0`;
}

function whileUp(source: string, query: Query): Query {
  return `${query}\nand on (${REPLICA}) ${series('hotloop_source_up', `source="${source}"`)} == 1`;
}

export function bumps(keep: LabelOf<typeof BUMPS>[], ...matchers: string[]): Query {
  return total(BUMPS, keep, whileWatched(BUMPS, matchers));
}

/** A controller with no series has made no bump, unless it may write only to what is not watched. */
export function bumpsByController(...matchers: string[]): Query {
  const watched = `${series(REQUESTS, ...matchers)}\nand on (${REPLICA}, resource) ${block(seeing)}`;
  const allWatched = `${block(knownControllers(...matchers))}\nand on (cluster) ${block(`${block(notWatched)} == 0`)}`;
  return firstOf(
    CONTROLLER,
    bumps(['controller'], ...matchers),
    constant(0, CONTROLLER, watched),
    constant(0, CONTROLLER, allWatched),
  );
}

export function transitions(keep: LabelOf<typeof TRANSITIONS>[], ...matchers: string[]): Query {
  return total(TRANSITIONS, keep, whileWatched(TRANSITIONS, matchers));
}

export function requests(keep: LabelOf<typeof REQUESTS>[], ...matchers: string[]): Query {
  return total(REQUESTS, keep, whileUp('audit', rate(series(REQUESTS, ...matchers))));
}

export function reads(keep: LabelOf<typeof READS>[], ...matchers: string[]): Query {
  return total(READS, keep, whileUp('audit', rate(series(READS, ...matchers))));
}

export function storedBytes(keep: LabelOf<typeof STORED>[], ...matchers: string[]): Query {
  return total(STORED, keep, whileWatched(STORED, matchers));
}

/** A zero for each controller that `source` covers, which shows in its having series of `counter`. */
function coveredBy(source: string, counter: Query): Query {
  return withLabel(constant(0, CONTROLLER, whileUp(source, counter)), 'source', source);
}

function coveredByLogs(matchers: string[]): Query {
  return coveredBy('logs', series(ERRORS, 'source="logs"', ...matchers));
}

/** By controller and its one source. Events are a lower bound, so their silence gives no series. */
export function conflicts(...matchers: string[]): Query {
  return firstOf(
    CONTROLLER,
    fromOneSource(counterRate(CONFLICTS, ['controller', 'source'], ...matchers)),
    coveredBy('audit', series(REQUESTS, ...matchers)),
    coveredByLogs(matchers),
  );
}

/** By controller and its one source. Only a log shows every failed reconcile, so only its silence is a zero. */
export function errors(...matchers: string[]): Query {
  return firstOf(
    CONTROLLER,
    fromOneSource(counterRate(ERRORS, ['controller', 'source'], ...matchers)),
    coveredByLogs(matchers),
  );
}

/** Two sources overlap for one rate window after a better one takes over, and replicas may differ in theirs. */
function fromOneSource(bySource: Query): Query {
  return `topk by (cluster, controller) ${block(`1,\n${bySource} > 0`)}`;
}
