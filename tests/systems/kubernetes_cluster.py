"""A Kubernetes control plane on loopback. It has no nodes: `Kubelet` runs its pods as local processes."""
import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import threading
import time

from pods import start_pod


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.servers = []
        self.environment = {"KUBECONFIG": str(folder / "kubeconfig"), "KUBECACHEDIR": str(folder / "cache"),
                            "XDG_STATE_HOME": str(folder / "state")}

    def kubectl(self, *arguments, stdin="", check=True):
        done = subprocess.run(["kubectl", f"--kubeconfig={self.folder}/kubeconfig", f"--cache-dir={self.folder}/cache",
                               *arguments], input=stdin, capture_output=True, text=True, timeout=60, check=False)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def objects(self, kinds):
        return json.loads(self.kubectl("get", kinds, "-o", "json").stdout)["items"]

    def serve(self, program, *arguments):
        with open(self.folder / f"{program}.log", "w") as log:
            self.servers.append(subprocess.Popen([program, *arguments], stdout=log, stderr=log, cwd=self.folder))

    def write_credentials(self, port):
        token = secrets.token_hex(16)
        (self.folder / "tokens").write_text(f"{token},test,test,system:masters\n")
        subprocess.run(["openssl", "genrsa", "-out", self.folder / "accounts.key"], check=True, capture_output=True)
        server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "certificates/apiserver.crt"}
        (self.folder / "kubeconfig").write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": server}], "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "test"}}]}))

    def is_ready(self):
        assert all(server.poll() is None for server in self.servers), f"a server ended; its log is in {self.folder}"
        return self.kubectl("get", "--raw=/readyz", check=False).returncode == 0

    def start(self):
        client, peer, api = free_ports(3)
        store, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
        self.write_credentials(api)
        self.serve("etcd", "--unsafe-no-fsync", f"--listen-client-urls={store}", f"--advertise-client-urls={store}",
                   f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}",
                   f"--initial-cluster=default={peers}")
        self.serve("kube-apiserver", f"--etcd-servers={store}", "--bind-address=127.0.0.1", f"--secure-port={api}",
                   "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--cert-dir=certificates",
                   "--token-auth-file=tokens", "--authorization-mode=RBAC", "--service-account-issuer=test",
                   "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
                   "--service-cluster-ip-range=10.0.0.0/24", "--disable-admission-plugins=ServiceAccount")
        wait_until(self.is_ready, "the API server")
        self.kubectl("create", "namespace", "test")
        self.serve("kube-controller-manager", "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false",
                   "--controllers=job-controller,garbage-collector-controller")

    def stop(self):
        for server in reversed(self.servers):
            server.kill()
            server.wait()


class Kubelet(threading.Thread):
    """Starts each new pod, and tells the cluster how it ended. With `environment`, kubectl has the pods' logs."""

    def __init__(self, cluster, folder, cwd):
        super().__init__()
        self.cluster, self.folder, self.cwd = cluster, folder, cwd
        self.stopping = threading.Event()
        self.started, self.running = set(), {}
        folder.mkdir(exist_ok=True)
        (folder / "kubectl").write_text(f'#!/bin/sh\n[ "$1" != logs ] || exec cat "{folder}/$2.log"\n'
                                        f'exec "{shutil.which("kubectl")}" "$@"\n')
        (folder / "kubectl").chmod(0o755)
        self.environment = {"PATH": f"{folder}:{os.environ['PATH']}"}

    def report(self, name, status):
        self.cluster.kubectl("patch", "pod", name, "--subresource=status", "--type=merge",
                             "-p", json.dumps({"status": status}), check=False)

    def launch(self, pod):
        name = pod["metadata"]["name"]
        index = pod["metadata"]["annotations"]["batch.kubernetes.io/job-completion-index"]
        source = pod["spec"]["volumes"][0]["configMap"]["name"]
        config_map = json.loads(self.cluster.kubectl("get", "configmap", source, "-o", "json").stdout)
        self.started.add(name)
        failures = pod["metadata"]["annotations"].get("batch.kubernetes.io/job-index-failure-count", "")
        with open(self.folder / f"{name}.log", "w") as log:
            self.running[name] = start_pod(pod["spec"], config_map, index, self.folder / name, self.cwd,
                                           failures=failures, log=log)
        self.report(name, {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})

    def run(self):
        while not self.stopping.wait(0.5):
            for pod in self.cluster.objects("pods"):
                if pod["metadata"]["name"] not in self.started and pod["status"]["phase"] == "Pending":
                    self.launch(pod)
            for name, process in list(self.running.items()):
                if process.poll() is not None:
                    ended = {"name": "job", "state": {"terminated": {"exitCode": process.returncode}}}
                    self.report(name, {"phase": "Failed" if process.returncode else "Succeeded", "conditions": [],
                                       "containerStatuses": [ended]})
                    del self.running[name]
        for process in self.running.values():
            process.terminate()
            process.wait()
