// Findings, as a table of the present and as a timeline.

import { statusWords, words } from './display.ts';
import { KINDS } from './kinds.ts';
import { CONTROLLER_OF_ROW, RUNBOOK } from './links.ts';
import { type Frame, inCluster, type Line } from './panels.ts';
import {
  block,
  constant,
  firstOf,
  joinLabels,
  overReplicas,
  type Query,
  replaceLabel,
  series,
  withLabel,
  withObjectNamespace,
  wrapLabel,
} from './promql.ts';
import { sight, Status, worst } from './status.ts';
import { CLUSTER_COLUMN, type Column, table } from './table.ts';

/** `hot_loop` reads HotLoop, which names its alert and its runbook too. */
const KIND_WORDS = words(
  ...KINDS.map((kind): [string, string] => [
    kind,
    kind.replace(/(?:^|_)(.)/g, (_, first: string) => first.toUpperCase()),
  ]),
);

export const STATUS_WORDS = statusWords('Nothing wrong');

const FINDING = ['cluster', 'id'];

export function parties(...matchers: string[]): Query {
  return series('hotloop_finding_party', ...matchers);
}

/** One series for each finding, even where replicas that started at different times disagree on its labels. */
function onePerFinding(labels: string[], query: Query): Query {
  return `topk by (${FINDING.join(', ')}) ${block(`1,\n${overReplicas(['id', ...labels], query)}`)}`;
}

/** The status code of each active finding. A `name` of `*` stands for several names. */
export function findings(labels: string[]): Query {
  const severity = onePerFinding(
    [...labels, 'kind', 'resource', 'namespace', 'name'],
    withObjectNamespace(series('hotloop_finding_severity')),
  );
  return `${Status.Info} + ${replaceLabel(severity, 'name', '*', 'name', '')}`;
}

/** Those findings in which a party matches. */
export function involving(query: Query, ...matchers: string[]): Query {
  return `${block(query)}\nand on (${FINDING.join(', ')}) ${parties(...matchers)}`;
}

export function timelineRows(query: Query): Line {
  const rows = overReplicas(['id', 'kind', 'resource', 'namespace', 'name'], query);
  return inCluster([
    wrapLabel(rows, 'namespace', '', 'namespace', '/'),
    '{{kind}}: {{resource}} {{namespace}}{{name}}',
  ]);
}

/** Copies labels from `details`, which has at most one series for each finding, and keeps the findings that it lacks. */
export function withDetails(query: Query, labels: string[], details: Query): Query {
  const padded = firstOf(
    FINDING,
    onePerFinding(labels, details),
    constant(1, FINDING, series('hotloop_finding_severity')),
  );
  return `${block(query)}\n* on (${FINDING.join(', ')}) group_left (${labels.join(', ')}) ${block(padded)}`;
}

/** Adds `object`, which reads as `explain` takes it, or says how many there are. */
function withObject(query: Query): Query {
  const several = `${overReplicas(['id'], series('hotloop_finding_objects'))} > 1`;
  const counted = withDetails(
    query,
    ['count'],
    `count_values by (${FINDING.join(', ')}) ${block(`"count",\n${several}`)}`,
  );
  const named = joinLabels(counted, 'object', '/', 'resource', 'name');
  return joinLabels(wrapLabel(named, 'count', ' (', 'count', ' objects)'), 'object', '', 'object', 'count');
}

/** One series for each finding and culprit, named `controller (reconciler)`. */
function withCulprits(query: Query, labels: string[]): Query {
  const joined = joinLabels(parties('role="culprit"'), 'culprit', ' ', 'controller', 'reconciler');
  const bracketed = replaceLabel(joined, 'culprit', '$1 ($2)', 'culprit', '(.+) (.+)');
  const culprits = overReplicas(['id', 'culprit'], replaceLabel(bracketed, 'culprit', '$1', 'culprit', '(.+) '));
  const padded = firstOf(FINDING, culprits, constant(1, FINDING, series('hotloop_finding_severity')));
  return `${block(padded)}\n* on (${FINDING.join(', ')}) group_left (${labels.join(', ')}) ${block(query)}`;
}

/** With no finding, one row that says whether that is good news. */
function noFindings(note: string): Query {
  const status = worst(sight);
  const row = firstOf(
    [],
    withLabel(`${block(status)} == ${Status.Fine}`, 'note', note),
    withLabel(status, 'note', 'Findings are not measured, or not all of them. The Exporter dashboard says why.'),
  );
  return withLabel(row, 'id', 'none');
}

/** `query` comes from `findings(['controller'])`, and has the labels of any `extra` columns. */
export function findingsTable(
  frame: Frame,
  note: string,
  query: Query,
  ...extra: (Column & { label: string })[]
): ReturnType<typeof table> {
  const labels = [
    'kind',
    'controller',
    'namespace',
    'object',
    'pattern',
    'field',
    ...extra.map((column) => column.label),
  ];
  const rows = withCulprits(
    withDetails(withObject(query), ['pattern', 'field'], series('hotloop_finding_info')),
    labels,
  );
  return table(
    { ...frame, empty: 'Not measured: the query failed.', sortBy: ['Severity'], groupBy: FINDING },
    {
      title: 'Severity',
      query: firstOf([], rows, noFindings(note)),
      width: 120,
      words: [STATUS_WORDS],
      color: 'background',
    },
    { title: 'Findings', label: 'note' },
    CLUSTER_COLUMN,
    ...extra,
    { title: 'Finding', label: 'kind', width: 155, words: [KIND_WORDS], link: RUNBOOK },
    { title: 'Pattern', label: 'pattern', width: 120 },
    {
      title: 'Culprits',
      label: 'culprit',
      list: true,
      width: 240,
      wrap: true,
      link: { ...CONTROLLER_OF_ROW, title: 'Open the leading culprit' },
    },
    { title: 'Namespace', label: 'namespace', width: 130, wrap: true },
    { title: 'Object', label: 'object', wrap: true },
    // A path has nowhere to wrap. Unwrapped, a long one is shown whole under the pointer.
    { title: 'Field', label: 'field' },
    { title: 'Controller', label: 'controller', hidden: true },
  );
}

export const READING_FINDINGS =
  'Click a finding for its runbook, and its culprits for the leading one. ' +
  '`kube-hotloop explain OBJECT -n NAMESPACE` shows who changes what. ' +
  'A name of `*` stands for several, which the exporter lists on its own page.';
