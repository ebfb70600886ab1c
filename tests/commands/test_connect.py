"""Proxies and credential plugins: whatever kubectl connects through, so does kube-hotloop."""

import json
import select
import socket
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from support import Authority, free_port, run, run_cli

# Only the test's proxy knows this name.
BEHIND_PROXY = {"server": "https://cluster.invalid:6443", "tls-server-name": "127.0.0.1"}
NO_PROXY_SETTINGS = {case(name): "" for name in ("HTTPS_PROXY", "NO_PROXY") for case in (str.upper, str.lower)}


@pytest.fixture
def proxy(cluster, cleanup):
    """Tunnels to the test's API server, whatever it is asked for. `proxy.asked` has what that was."""

    class Tunnel(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            server.asked.append(self.path)
            self.send_response(server.answer)
            self.end_headers()
            if server.answer != 200:
                return
            with socket.create_connection(("127.0.0.1", urlsplit(cluster.url).port)) as upstream, suppress(OSError):
                other = {self.connection: upstream, upstream: self.connection}
                while (ready := select.select(list(other), [], [], 60)[0]) and (data := ready[0].recv(1 << 16)):
                    other[ready[0]].sendall(data)

        def log_message(self, *_):
            pass

    server = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Tunnel))
    server.asked, server.answer, server.address = [], 200, f"127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    cleanup.callback(server.shutdown)
    return server


def kubeconfig_with(cluster, settings=None, user=None):
    path = cluster.write_kubeconfig(cluster.admin_token)
    config = json.loads(path.read_text())
    config["clusters"][0]["cluster"] |= settings or {}
    config["users"][0]["user"] = user or config["users"][0]["user"]
    path.write_text(json.dumps(config))
    return path


@pytest.fixture
def top(namespace, only):
    def run_top(kubeconfig, watch=("configmaps",), **env):
        flags = ("--kubeconfig", kubeconfig, "-n", namespace, *only(*watch))
        return run_cli("top", "--for", "1ms", *flags, env=NO_PROXY_SETTINGS | env, check=False)

    return run_top


@pytest.mark.parametrize(
    ("settings", "env", "is_proxied"),
    [
        pytest.param({}, {"HTTPS_PROXY": "http://{}"}, False, id="loopback"),
        pytest.param(BEHIND_PROXY, {"HTTPS_PROXY": "http://{}", "NO_PROXY": "a.example,"}, True, id="trailing-comma"),
        pytest.param(BEHIND_PROXY, {"https_proxy": "{}"}, True, id="no-scheme"),
        pytest.param({"proxy-url": "http://{}"}, {"NO_PROXY": "127.0.0.1"}, True, id="proxy-url"),
    ],
)
def test_a_proxy_is_used_when_kubectl_uses_it(cluster, proxy, top, settings, env, is_proxied):
    kubeconfig = kubeconfig_with(cluster, {key: value.format(proxy.address) for key, value in settings.items()})
    env = {name: value.format(proxy.address) for name, value in env.items()}
    run("kubectl", "--kubeconfig", kubeconfig, "get", "--raw", "/api", env=NO_PROXY_SETTINGS | env)
    kubectl_asked, proxy.asked = set(proxy.asked), []

    result = top(kubeconfig, **env)

    assert result.returncode == 0, result.stderr
    assert set(proxy.asked) == kubectl_asked and bool(proxy.asked) == is_proxied


def test_a_proxy_that_fails_is_named_without_its_password(cluster, proxy, top):
    proxy.answer = 407
    for address in (proxy.address, f"127.0.0.1:{free_port()}"):
        result = top(kubeconfig_with(cluster, {"proxy-url": f"http://ann:hunter2@{address}"}))
        assert result.returncode == 2 and f"through the proxy {address}" in result.stderr
        assert "hunter2" not in result.stderr


def plugin_that_prints(folder, status):
    """It adds its KUBERNETES_EXEC_INFO to the file `runs` each time."""
    version = "client.authentication.k8s.io/v1"
    (folder / "credential").write_text(json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status}))
    script = 'echo "$KUBERNETES_EXEC_INFO" >>"$FOLDER/runs"; cat "$FOLDER/credential"'
    plugin = {"apiVersion": version, "command": "sh", "args": ["-c", script], "provideClusterInfo": True}
    return {"exec": plugin | {"env": [{"name": "FOLDER", "value": str(folder)}], "interactiveMode": "Never"}}


@pytest.mark.parametrize("seconds_left", [50, -50])
def test_a_plugin_whose_token_is_about_to_expire_is_not_run_for_each_request(cluster, top, tmp_path, seconds_left):
    expiry = (datetime.now(UTC) + timedelta(seconds=seconds_left)).isoformat()
    user = plugin_that_prints(tmp_path, {"token": cluster.admin_token, "expirationTimestamp": expiry})
    began = time.monotonic()

    result = top(kubeconfig_with(cluster, user=user), watch=("configmaps", "pods", "services", "*.apps"))

    assert result.returncode == 0, result.stderr
    runs = (tmp_path / "runs").read_text().splitlines()
    assert len(runs) <= 1 + (time.monotonic() - began) / 5
    assert json.loads(runs[0])["spec"]["cluster"]["server"] == cluster.url


@pytest.mark.full
def test_a_plugin_may_give_a_certificate(start_control_plane, only, tmp_path):
    authority = Authority(tmp_path / "tls")
    flags = [f"--client-ca-file={authority.cert}"]
    plane = start_control_plane(apiserver_flags=flags)
    plane.kubectl("create", "clusterrolebinding", "ann", "--clusterrole=cluster-admin", "--user=ann")
    pair = authority.issue("ann")
    status = {"clientCertificateData": pair.cert.read_text(), "clientKeyData": pair.key.read_text()}
    kubeconfig = kubeconfig_with(plane, user=plugin_that_prints(tmp_path, status))

    run_cli("top", "--for", "1ms", "-A", "--kubeconfig", kubeconfig, *only("configmaps"))
