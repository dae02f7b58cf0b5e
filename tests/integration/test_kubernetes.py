"""A real kube-apiserver judges the labels, and a real kube-scheduler places the guide's pod.

GPUINFO_TEST_KUBERNETES names a prefix that has both, and etcd:
micromamba create -p PREFIX -c conda-forge kubernetes-server etcd
"""

import http.client
import json
import os
import random
import socket
import ssl
import subprocess

import pytest

from harness import docs
from harness.lab import Lab
from harness.process import cli, run, wait_until

PREFIX = os.environ.get("GPUINFO_TEST_KUBERNETES")
TOKEN = os.urandom(16).hex()
START_SECONDS = 120

pytestmark = pytest.mark.skipif(not PREFIX, reason="GPUINFO_TEST_KUBERNETES is not set")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Kubernetes:
    def __init__(self, lab):
        self.lab, self.folder, self.port = lab, lab.folder(), free_port()
        self.folder.chmod(0o700)
        self.certificate = self.folder / "cert"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
        run(*request.split(), "-addext", "subjectAltName=IP:127.0.0.1", cwd=self.folder)
        (self.folder / "tokens").write_text(f"{TOKEN},admin,admin,system:masters\n")
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.serve(
            f"etcd --listen-client-urls={etcd} --advertise-client-urls={etcd}"
            f" --listen-peer-urls={peer} --initial-advertise-peer-urls={peer}"
            f" --initial-cluster=default={peer} --unsafe-no-fsync"
        )
        self.serve(
            f"kube-apiserver --etcd-servers={etcd} --secure-port={self.port}"
            " --bind-address=127.0.0.1 --advertise-address=127.0.0.1"
            " --endpoint-reconciler-type=none --tls-cert-file=cert --tls-private-key-file=key"
            " --token-auth-file=tokens --anonymous-auth=false --service-account-issuer=test"
            " --service-account-key-file=key --service-account-signing-key-file=key"
            " --disable-admission-plugins=ServiceAccount,TaintNodesByCondition"
        )
        wait_until(self.is_ready, START_SECONDS)

    def serve(self, command):
        program, *args = command.split()
        with open(self.folder / f"{program}.log", "w") as log:
            argv = [f"{PREFIX}/bin/{program}", *args]
            server = subprocess.Popen(argv, cwd=self.folder, stdout=log, stderr=log)
        self.lab.enter_context(server)
        self.lab.callback(server.kill)

    def start_scheduler(self):
        cluster = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": "cert"}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (self.folder / "config").write_text(json.dumps(config))
        self.serve("kube-scheduler --kubeconfig=config --secure-port=0 --leader-elect=false")

    def request(self, path, yaml=None):
        """GET, or POST the YAML or JSON. Gives the status and the reply."""
        context = ssl.create_default_context(cafile=self.certificate)
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=context)
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/yaml"}
        try:
            connection.request("POST" if yaml else "GET", path, yaml, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def is_ready(self):
        try:
            return self.request("/api/v1/namespaces/default")[0] == 200
        except OSError:
            return False

    def add_node(self, name, feature_file, query=""):
        labels = dict(line.split("=", 1) for line in feature_file.splitlines())
        status = {"allocatable": {"pods": "9", "amd.com/gpu": "8"}}
        node = {"metadata": {"name": name, "labels": labels}, "status": status}
        return self.request(f"/api/v1/nodes{query}", json.dumps(node))


@pytest.fixture(scope="module")
def kubernetes():
    with Lab() as lab:
        yield Kubernetes(lab)


def test_labels_are_valid_whatever_the_product_name(kubernetes, served):
    inventory, rng = served("mixed").call("query"), random.Random(1)
    names = ["AMD Radeon™ RX 7900", "", "-", "a" * 62 + " b", "x=y\n# +no-label", "Aldebaran/MI200"]
    names += ["".join(rng.choices("aZ9 -_.:+/=™\n", k=rng.randrange(150))) for _ in range(100)]
    for name in names:
        inventory["gpus"][0]["product_name"] = name
        text = cli("export", "nfd", "--from", "-", input=json.dumps(inventory)).stdout
        status, reply = kubernetes.add_node("probe", text, "?dryRun=All")
        assert status == 201, reply


def test_a_raw_target_id_would_be_refused(kubernetes):
    status, reply = kubernetes.add_node("probe", "example.org/target=gfx90a:xnack-", "?dryRun=All")
    assert status == 422 and "metadata.labels" in reply


def test_the_guides_pod_waits_for_the_node_that_fits(kubernetes, served):
    def add(name, machine, *args):
        text = served(machine).cli("export", "nfd", *args).stdout
        assert kubernetes.add_node(name, text)[0] == 201

    def pod():
        return json.loads(kubernetes.request("/api/v1/namespaces/default/pods/solver")[1])

    add("small", "gfx90a-cpx")
    add("mixed", "gfx90a,gfx1030")
    add("unhealthy", "mi210", "--expect", "8")
    kubernetes.start_scheduler()
    manifest = docs.example("kubernetes.md", "kind: Pod")
    assert kubernetes.request("/api/v1/namespaces/default/pods", manifest)[0] == 201
    wait_until(lambda: "3 node(s) didn't match" in str(pod()["status"]), START_SECONDS)
    add("fits", "mi210-x8")
    assert wait_until(lambda: pod()["spec"].get("nodeName")) == "fits"
