"""deploy/audit/policy-with-reads.yaml on a real API server."""

import json

from support import audit, eventually, objects


def test_each_request_for_an_object_is_logged_once_and_no_other(start_control_plane):
    plane = start_control_plane(audit_policy=audit.SHIPPED / "policy-with-reads.yaml")
    api = plane.api
    settings = api.create(objects.config_map("default", "settings", colour="private-value"))
    assert api.request("GET", "/version").ok
    api.get(settings)
    api.items("v1", "ConfigMap", "default")
    assert api.request("GET", "/api/v1/namespaces/default/configmaps", params={"watch": 1, "timeoutSeconds": 1}).ok

    def entries():
        return [json.loads(line) for line in plane.audit_log.read_text().splitlines()]

    def verbs_of(user):
        return [entry["verb"] for entry in entries() if entry["user"]["username"] == user]

    eventually(lambda: "watch" in verbs_of("admin"), "the watch to end")
    assert sorted(verbs_of("admin")) == ["create", "get", "list", "watch"]
    assert "create" in verbs_of("system:apiserver")
    assert not {"get", "list", "watch"} & set(verbs_of("system:apiserver"))
    assert "private-value" not in plane.audit_log.read_text()
