"""Follows labels through a PromQL expression, to catch a metric or a label that does not exist.

Prometheus takes either for an empty result, so a rule or a panel with such a mistake is silent for ever.
"""

import re
from collections.abc import Iterable, Mapping

import promql_parser as ast

from .process import REPOSITORY

Labels = set[str]

# Prometheus and the layers above it add these to every series.
TARGET_LABELS = {"cluster", "job", "instance"}

# What the rules and dashboards use of other programs' metrics.
THIRD_PARTY = {
    "apiserver_request_total": {"code", "group", "resource", "subresource", "verb"},
    "controller_runtime_reconcile_errors_total": {"controller"},
    "controller_runtime_reconcile_total": {"controller", "result"},
    "rest_client_requests_total": {"code", "host", "method"},
    "workqueue_retries_total": {"name"},
    "workqueue_work_duration_seconds_sum": {"name"},
}


def exporter_metrics() -> dict[str, Labels]:
    """From the table in docs/metrics.md, which a Rust test holds equal to what the exporter emits."""
    reference = (REPOSITORY / "docs/metrics.md").read_text()
    rows = re.findall(r"^\| `((?:hotloop|process)_\w+)` \|([^|]*)\|", reference, re.MULTILINE)
    return {name: set(re.findall(r"\w+", labels)) for name, labels in rows}


def scraped_metrics() -> dict[str, Labels]:
    metrics = {name: labels | TARGET_LABELS for name, labels in (exporter_metrics() | THIRD_PARTY).items()}
    for labels in metrics.values():
        # Where a scrape without honor_labels moves it.
        if "namespace" in labels:
            labels.add("exported_namespace")
    return metrics


def result_labels(expression: str, metrics: Mapping[str, Labels]) -> Labels:
    """The labels that the result can have. Fails if the expression names a metric or label that cannot be there."""

    def labels_of(node: ast.Expr) -> Labels:
        match node:
            case ast.VectorSelector():
                assert node.name and node.name in metrics, f"there is no metric {node.name}"
                _require((matcher.name for matcher in node.matchers.matchers), metrics[node.name], node)
                return metrics[node.name]
            case ast.MatrixSelector():
                return labels_of(node.vector_selector)
            case ast.ParenExpr() | ast.UnaryExpr() | ast.SubqueryExpr():
                return labels_of(node.expr)
            case ast.AggregateExpr():
                return _aggregate(node, labels_of(node.expr))
            case ast.BinaryExpr():
                return _join(node, labels_of(node.lhs), labels_of(node.rhs))
            case ast.Call():
                return _call(node, set().union(*map(labels_of, node.args)))
        return set()

    return labels_of(ast.parse(expression))


def _require(names: Iterable[str], present: Labels, node: ast.Expr) -> None:
    missing = set(names) - present
    assert not missing, f"there is no label {', '.join(sorted(missing))} in {node}"


def _aggregate(node: ast.AggregateExpr, inner: Labels) -> Labels:
    named = set(node.modifier.labels) if node.modifier else set()
    _require(named, inner, node)
    if str(node.op) in ("topk", "bottomk"):
        return inner
    return inner - named if node.modifier and node.modifier.type == ast.AggModifierType.Without else named


def _join(node: ast.BinaryExpr, left: Labels, right: Labels) -> Labels:
    matching = node.modifier.matching if node.modifier else None
    named = set(matching.labels) if matching else set()
    is_on = matching is not None and matching.type == ast.LabelModifierType.Include
    _require(named, left & right if is_on else left | right, node)
    if str(node.op) in ("and", "unless"):
        return left
    if str(node.op) == "or" or not node.modifier or not matching:
        return left | right
    if node.modifier.card == ast.VectorMatchCardinality.OneToOne:
        return named if is_on else left - named
    many, one = (left, right) if node.modifier.card == ast.VectorMatchCardinality.ManyToOne else (right, left)
    copied = set(node.modifier.group_labels or [])
    _require(copied, one, node)
    return many | copied


def _call(node: ast.Call, inner: Labels) -> Labels:
    texts = [argument.val for argument in node.args if isinstance(argument, ast.StringLiteral)]
    if node.func.name in ("label_replace", "label_join"):
        sources = texts[2:3] if node.func.name == "label_replace" else texts[2:]
        _require(filter(None, sources), inner, node)
        return inner | {texts[0]}
    return set() if node.func.name in ("scalar", "absent", "absent_over_time") else inner
