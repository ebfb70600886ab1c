// Follows labels through each query, from the metrics that have them to the legends and columns that use them.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import type { Dashboard, Panel } from '@grafana/schema';

import { panels, targets } from './dashboard.ts';
import { child, descendants, ERROR, metricOf, type Node, parse } from './promql.ts';

/** A Rust test holds this page's table to exactly what the exporter emits. */
const REFERENCE = join(import.meta.dirname, '../../docs/metrics.md');

export const EXPORTED = new Map(
  [...readFileSync(REFERENCE, 'utf8').matchAll(/^\| `((?:hotloop|process)_\w+)` \|([^|]*)\|/gm)].map(
    ([, metric = '', labels = '']): [string, string[]] => [metric, labels.match(/\w+/g) ?? []],
  ),
);

const METRICS = new Map([
  ...EXPORTED,
  ['up', []],
  ['apiserver_request_total', ['code', 'group', 'resource', 'verb']],
  ['apiserver_storage_size_bytes', []],
  ['controller_runtime_reconcile_errors_total', ['controller', 'pod']],
  ['controller_runtime_reconcile_total', ['controller', 'pod', 'result']],
  ['rest_client_requests_total', ['code']],
  ['workqueue_depth', ['name']],
]);

const TARGET_LABELS = ['cluster', 'job', 'instance'];

class Flow {
  readonly problems = new Set<string>();

  need(wanted: string[], present: string[], user: string): void {
    for (const label of wanted.filter((name) => !present.includes(name))) {
      this.problems.add(`${user} uses the label ${label}, which its series do not have`);
    }
  }

  ofQuery(query: string): string[] {
    const tree = parse(query);
    if (descendants(tree, ERROR).length) this.problems.add('a query is not PromQL');
    return this.of(tree);
  }

  /** The labels that the result of `node` may have. */
  private of(node: Node): string[] {
    if (node.type === 'VectorSelector') return this.ofSelector(node);
    if (node.type === 'BinaryExpr') return this.ofOperator(node);
    const inner = [...new Set(node.children.flatMap((operand) => this.of(operand)))];
    const strings = child(node, 'FunctionCallBody')?.children.filter(({ type }) => type === 'StringLiteral') ?? [];
    const [made = '', ...others] = strings.map(({ text }) => text.slice(1, -1));
    const name = node.children[0]?.text;
    if (node.type === 'AggregateExpr') return [...this.ofAggregate(node, inner), ...(made ? [made] : [])];
    if (node.type !== 'FunctionCall' || !made) return inner;
    const sources = name === 'label_join' ? others.slice(1) : others.slice(1, 2);
    this.need(sources.filter(Boolean), inner, `${name}`);
    return [...inner, made];
  }

  private ofSelector(node: Node): string[] {
    const named = /__name__=~"(.*?)"/.exec(node.text)?.[1]?.split('|') ?? [metricOf(node)];
    const labels = named.map((metric) => {
      const own = METRICS.get(metric);
      if (!own) this.problems.add(`nothing emits the metric ${metric}`);
      this.need(names(node), [...(own ?? []), ...TARGET_LABELS, '__name__'], metric);
      // A scrape without honor_labels moves it there.
      return own?.includes('namespace') ? [...own, 'exported_namespace'] : (own ?? []);
    });
    return [...labels.flat(), ...TARGET_LABELS];
  }

  private ofAggregate(node: Node, inner: string[]): string[] {
    const [operator = '', modifier] = [node.children[0]?.text, child(node, 'AggregateModifier')];
    const listed = names(modifier);
    this.need(listed, inner, operator);
    if (operator === 'topk') return inner;
    return child(modifier, 'Without') ? inner.filter((label) => !listed.includes(label)) : listed;
  }

  private ofOperator(node: Node): string[] {
    const [left = [], right = []] = [node.children[0], node.children.at(-1)].map((side) => side && this.of(side));
    const lists = child(node, 'MatchingModifierClause')?.children.filter(({ type }) => type === 'GroupingLabels');
    const [on = [], copied = []] = lists?.map(names) ?? [];
    this.need(on, left, 'on');
    this.need([...on, ...copied], right, 'on');
    if (child(node, 'And') || child(node, 'Unless')) return left;
    return !lists || child(node, 'Or') ? [...left, ...right] : [...left, ...copied];
  }
}

function names(node: Node | undefined): string[] {
  return descendants(node, 'LabelName').map(({ text }) => text);
}

/** A table's columns, by the names that they have before its transformations. */
function labelColumns(panel: Panel): string[] {
  const filter = panel.transformations?.find(({ id }) => id === 'filterFieldsByName');
  const kept = (filter?.options as { include: { names: string[] } } | undefined)?.include.names;
  return (kept ?? []).map((name) => name.replace(/ \(\w+\)$/, '')).filter((name) => !name.startsWith('Value'));
}

export function* labelProblems(dashboard: Dashboard): Generator<string> {
  for (const panel of panels(dashboard)) {
    const flow = new Flow();
    const all = targets(panel).flatMap(({ expr, legendFormat = '' }) => {
      const labels = flow.ofQuery(expr);
      flow.need(legendFormat.match(/(?<={{)\w+/g) ?? [], labels, 'a legend');
      return labels;
    });
    flow.need(labelColumns(panel), all, 'a column');
    yield* [...flow.problems].map((problem) => `${panel.title}: ${problem}`);
  }
  for (const { name, type, query } of dashboard.templating?.list ?? []) {
    if (type !== 'query') continue;
    const flow = new Flow();
    const [, selector, label] = /^label_values\((.*), (\w+)\)$/s.exec(String(query)) ?? [];
    const labels = flow.ofQuery(selector ?? String(query).replace(/^query_result/, ''));
    flow.need(label ? [label] : [], labels, 'label_values');
    yield* [...flow.problems].map((problem) => `$${name}: ${problem}`);
  }
}
