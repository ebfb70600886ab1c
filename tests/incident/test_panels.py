"""The dashboards over the real exporters and Prometheus. Opening a page runs all its queries, and fails if one does."""

import pytest
from support.faults import KINDS
from support.viewer import Viewer

pytestmark = pytest.mark.xdist_group("incident")


@pytest.fixture(scope="module")
def viewer(incident, tmp_path_factory):
    with Viewer(tmp_path_factory.mktemp("incident"), incident.prometheus) as opened:
        yield opened


@pytest.fixture(scope="module")
def show(incident, viewer):
    return lambda page, **variables: viewer.open(page, incident.now - 300, incident.now, **variables)


@pytest.fixture(scope="module")
def overview(show):
    return show("overview")


@pytest.fixture(scope="module")
def controllers(overview):
    return {row["Controller"]: row for row in overview["Controllers"].rows}


def test_each_fault_has_one_row_that_names_its_culprit(incident, overview):
    rows = [row for row in overview["Active findings"].rows if row["Severity"] != "Info"]
    by_kind = {row["Finding"]: row for row in rows}
    assert len(rows) == len(KINDS), rows
    for kind in KINDS:
        row = by_kind[kind.title().replace("_", "")]
        assert (row["Cluster"], row["Namespace"]) == ("sick", incident.faults.namespace)
        assert incident.faults.controller(kind) in row["Culprits"].split(",\n")

    assert (by_kind["HotLoop"]["Object"], by_kind["HotLoop"]["Field"]) == (
        f"{incident.faults.widgets}/hot-loop",
        ".status.checkedAt",
    )
    fight = by_kind["FieldFight"]
    assert (fight["Culprits"], fight["Object"]) == ("sick-field-fight,\nsick-rival", "configmaps/* (3 objects)")
    figures = overview["Findings"].figures
    assert int(figures["critical"]) + int(figures["warning"]) == len(KINDS)
    assert overview["Status"].text == rows[0]["Severity"] == ("Warning" if figures["critical"] == "0" else "Critical")
    assert len(overview["Findings over time"].series) > len(KINDS)


def test_two_replicas_do_not_double_a_rate(incident, overview):
    bumps = 'hotloop_resource_version_bumps_total{controller="sick-hot-loop"}'
    first, second = (float(series["value"][1]) for series in incident.query(f"sum by (instance) (rate({bumps}[2m]))"))
    assert min(first, second) > 0
    assert overview["Bumps by controller"].lines["sick-hot-loop in sick"] == pytest.approx(max(first, second))


def test_the_table_of_controllers_names_its_sources(incident, controllers):
    looping = controllers["sick-hot-loop"]
    assert looping["Mostly writes"] == f"{incident.faults.widgets} (timestamps)"
    assert (looping["Conflicts/s"], looping["Conflicts from"], looping["Errors/s"]) == ("0", "audit", "not measured")
    assert float(controllers["sick-conflict-loop"]["Conflicts/s"]) > 0
    assert controllers["sick-error-loop"]["Errors from"] == "audit (at least)"
    calm = controllers["calm-operator"]
    assert (calm["Cluster"], calm["Conflicts/s"], calm["Errors/s"]) == ("calm", "not measured", "not measured")


def test_the_trends_show_the_faults(incident, overview):
    assert overview["Conflicts by controller"].lines["sick-conflict-loop in sick"] > 0
    assert overview["Errors by controller"].lines["sick-error-loop in sick"] > 0
    assert overview["Condition transitions"].lines[f"Ready of {incident.faults.widgets} in sick"] > 0
    assert overview["Leader changes"].lines[f"{incident.faults.namespace}/leader-flap in sick"] > 0
    assert ("sick-hot-loop", "hot-loop") in overview["Busiest objects"].columns("Controller", "Name")


def test_a_row_leads_to_its_controller(viewer, overview):
    table = overview["Controllers"]
    page = viewer.follow(table.row_links[table.columns("Controller").index(("sick-conflict-loop",))]["Controller"])
    assert page["Active findings"].columns("Role", "Finding") == [("culprit", "ConflictLoop")]
    assert float(page["Conflicts/s"].figures["audit"]) > 0
    assert page["Conflicts by resource and reason"].lines["configmaps: stale (audit)"] > 0
    assert page["Write requests by result"].lines["conflict"] > 0


def test_the_calm_cluster_is_no_all_clear_while_most_resources_are_forbidden(incident, show):
    page = show("overview", cluster="calm")
    forbidden = len(incident.query('hotloop_resource_watch_up{cluster="calm", reason="forbidden"}'))
    assert forbidden > 10
    assert (page["Status"].text, page["Resources not watched"].text) == ("Partly blind", str(forbidden))
    assert page["Findings"].figures["warning"] == page["Findings"].figures["critical"] == "0"
    assert page["Sources"].figures == {"watch": "up", "events": "up", "audit": "off", "logs": "off"}
    assert page["Conflicts by controller"].text.startswith("Not measured: ")


def test_every_panel_of_the_exporters_page_is_measured(show):
    page = show("exporter")
    assert [panel.title for panel in page.values() if "not measured" in panel.text.lower()] == []
    assert sorted(page["Replicas"].columns("Cluster")) == [("calm",), ("sick",), ("sick",)]
    assert ("calm", "pods") in page["Which resources are not watched"].columns("Cluster", "Resource")
    assert len(page["Memory"].lines) == 3
    assert min(page["Memory"].lines.values()) > 2**20


def test_an_operators_own_metrics_and_the_api_servers_have_their_panels(overview, show):
    assert overview["Reconcile errors"].lines["installer of operator in sick"] > 0
    assert overview["etcd database size"].lines["now in sick"] > 0
    assert overview["409s received"].lines["operator in sick"] > 0
    assert overview["409s from the API server"].lines["widgets operator.example in sick"] > 0
    page = show("controller", controller="sick-hot-loop", controller_job="operator")
    assert page["Reconciles"].lines["installer of operator in sick"] > 0
    assert not page["Work queue depth"].text.startswith("Not measured")
