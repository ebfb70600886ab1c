"""Audit entries in the forms that cloud providers document."""

import json
from collections.abc import Callable
from datetime import datetime

from .api import Object

GRPC_CODES = {400: 3, 401: 16, 403: 7, 404: 5, 409: 10, 422: 3, 429: 8, 500: 13, 503: 14, 504: 4}


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def eks(entry: Object) -> Object:
    milliseconds = int(datetime.fromisoformat(entry["stageTimestamp"]).timestamp() * 1000)
    return {"logStreamName": "kube-apiserver-audit-1", "timestamp": milliseconds, "message": compact(entry)}


def eks_insights(entry: Object) -> list[Object]:
    time = entry["stageTimestamp"][:23].replace("T", " ")
    return [{"field": "@timestamp", "value": time}, {"field": "@message", "value": compact(entry)}]


def aks_diagnostic(entry: Object) -> Object:
    properties = {"log": compact(entry), "stream": "stdout", "pod": "kube-apiserver-6c8d7f9b5d-x7k2q"}
    return {"category": "kube-audit-admin", "time": entry["stageTimestamp"], "properties": properties}


def aks_table(entry: Object) -> dict[str, str]:
    """As the Azure CLI prints it: every cell is a string."""
    objects = {
        "User": "user",
        "ObjectRef": "objectRef",
        "ResponseStatus": "responseStatus",
        "Annotations": "annotations",
    }
    return {
        "TimeGenerated": entry["stageTimestamp"],
        "AuditId": entry["auditID"],
        "Stage": entry["stage"],
        "RequestUri": entry["requestURI"],
        "Verb": entry["verb"],
        "UserAgent": entry.get("userAgent", ""),
        "RequestReceivedTime": entry["requestReceivedTimestamp"],
        "StageReceivedTime": entry["stageTimestamp"],
        **{column: compact(entry[key]) if key in entry else "None" for column, key in objects.items()},
    }


def gke(entry: Object) -> Object:
    reference, status = entry["objectRef"], entry["responseStatus"]
    group, version = reference.get("apiGroup", "core"), reference.get("apiVersion", "v1")
    scope = ["namespaces", reference["namespace"]] if "namespace" in reference else []
    path = [group, version, *scope, reference["resource"], reference.get("name"), reference.get("subresource")]
    method = ["io.k8s", group, version, reference["resource"], reference.get("subresource"), entry["verb"]]
    payload = {
        "@type": "type.googleapis.com/google.cloud.audit.AuditLog",
        "authenticationInfo": {"principalEmail": entry["user"]["username"]},
        "methodName": ".".join(filter(None, method)),
        "requestMetadata": {"callerSuppliedUserAgent": entry.get("userAgent", "")},
        "resourceName": "/".join(filter(None, path)),
        "serviceName": "k8s.io",
        "status": {"code": GRPC_CODES.get(status["code"], 0), "message": status.get("message", "")},
    }
    if entry["verb"] == "update" and "resourceVersion" in reference:
        payload["request"] = {"metadata": {"resourceVersion": reference["resourceVersion"]}}
    return {
        "insertId": entry["auditID"],
        "labels": entry.get("annotations", {}),
        "operation": {"first": True, "id": entry["auditID"], "last": True, "producer": "k8s.io"},
        "protoPayload": payload,
        "timestamp": entry["stageTimestamp"],
    }


FORMS: dict[str, Callable[[Object], Object]] = {
    "eks": eks,
    "aks diagnostic": aks_diagnostic,
    "aks table": aks_table,
    "gke": gke,
}
