"""`--logs.controllers` and no other source: controllers' pods are found and read, and an application's is not."""

import pytest
from support import Kubelet, eventually, objects
from support.real_controllers import PrometheusOperator

# An application may well use a controller's words.
LOOKALIKE = '{"level": "error", "msg": "Reconciler error", "controller": "cart"}'


def run_application(api, namespace, kubelet):
    api.create(objects.deployment(namespace, "storefront"))
    log = kubelet.log(kubelet.wait_running("app=storefront")[0])
    log.write(LOOKALIKE)
    return log


def errors(exporter):
    rows = exporter.report()["controllers"]
    return {row["controller"]: row["reconcile_errors"] for row in rows if row["reconcile_errors_source"] == "logs"}


def wait_for_equal_errors(exporter, name, own_errors):
    def are_equal():
        own = own_errors()
        assert own > 0 and errors(exporter) == {name: own}
        return True

    eventually(are_equal, "our count to equal the operator's own")


def test_the_holder_of_a_lock_is_found_with_its_standby_and_successor(api, namespace, kubelet, serve):
    application = run_application(api, namespace, kubelet)
    api.create(objects.deployment(namespace, "silos", 2))
    leader, standby = kubelet.wait_running("app=silos", count=2)
    api.acting_as("manager").create(objects.lease(namespace, "lock", f"{leader['metadata']['name']}_1"))
    exporter = serve("-n", namespace, "--logs.controllers")

    for pod in (leader, standby):
        kubelet.log(pod).write(LOOKALIKE)
    wait_for_equal_errors(exporter, "silos", lambda: 2)

    api.delete(standby, gracePeriodSeconds=0)
    known = [pod["metadata"]["name"] for pod in (leader, standby)]
    [successor] = [pod for pod in kubelet.wait_running("app=silos", count=2) if pod["metadata"]["name"] not in known]
    kubelet.log(successor).write(LOOKALIKE)
    wait_for_equal_errors(exporter, "silos", lambda: 3)
    assert application.followers == 0
    assert exporter.metrics().total("hotloop_source_up", source="logs") == 1


def test_the_go_operators_errors_equal_its_own(api, namespace, serve, install_operator):
    operator = install_operator("shared-status")
    application = run_application(api, namespace, operator.kubelet)
    exporter = serve("-n", namespace, "--logs.controllers")

    operator.start()
    eventually(lambda: sum(operator.reconcile_errors().values()) >= 5, "some reconciles to fail")
    operator.make_idle()
    eventually(operator.replicas[-1].is_idle, "the operator to be idle")

    wait_for_equal_errors(exporter, operator.name, lambda: sum(operator.reconcile_errors().values()))
    assert application.followers == 0


@pytest.mark.full
def test_prometheus_operators_errors_equal_its_own(start_control_plane, serve, cleanup):
    plane = start_control_plane(controllers=True)
    namespace = plane.create_namespace()
    kubelet = cleanup.enter_context(Kubelet(plane, namespace))
    application = run_application(plane.api, namespace, kubelet)
    operator = cleanup.enter_context(PrometheusOperator(plane, namespace, kubelet))
    operator.revoke("create", "statefulsets")
    exporter = serve("--logs.controllers", kubeconfig=plane.kubeconfig)

    def own_errors():
        return operator.metrics().total("prometheus_operator_reconcile_errors_total") or 0

    operator.start()
    prometheus = operator.create("Prometheus", "main", serviceMonitorSelector={})
    eventually(lambda: own_errors() >= 5, "some reconciles to fail")
    plane.api.delete(prometheus)

    wait_for_equal_errors(exporter, operator.name, own_errors)
    assert application.followers == 0
