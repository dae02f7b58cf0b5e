"""The manual's recipes, with the real srun, pdsh, clush and ansible. No command leaves the host."""

import json
import shlex

import pytest
from slurm_cluster import Cluster

from harness.docs import example, man_examples, replay
from harness.fleet import clone, compact
from harness.process import cli, run
from sim.node import build_dir, built

HOSTS = ["gpu01", "gpu02", "gpu03", "gpu04"]
QUERY = "gpuinfo-cli query"


class Site:
    """On each host, gpuinfo-cli answers from that host's file, and fails if it has none."""

    def __init__(self, lab, daemon):
        self.folder = lab.folder()
        hosts = [clone(daemon.call("query"), name) for name in HOSTS]
        hosts[1]["gpus"][3]["vbios"] = "113-SIM740F-000"
        hosts[3]["driver"]["version"] = "6.7.0"
        for host in hosts:
            (self.folder / host["hostname"]).write_text(compact(host))
        self.program = self.folder / "gpuinfo-cli"
        self.program.write_text(
            "#!/bin/sh\nhost=${SLURMD_NODENAME:-$HOST}\n"
            f'exec {built("gpuinfo-cli")} "$@" ${{host:+--from {self.folder}/$host}}\n'
        )
        self.program.chmod(0o755)
        (self.folder / "inventory").write_text("[gpus]\ngpu[01:04] ansible_connection=local\n")
        self.env = daemon.env(
            HOST="",
            PDSH_RCMD_TYPE="exec",
            ANSIBLE_INVENTORY=str(self.folder / "inventory"),
            ANSIBLE_HOME=str(self.folder),
            ANSIBLE_REMOTE_TMP=str(self.folder),
            LC_ALL="C.UTF-8",
        )
        self.env["PATH"] = f"{self.folder}:{self.env['PATH']}"

    def sh(self, script, status=None):
        return run("bash", "-ec", script, env=self.env, cwd=self.folder, status=status, timeout=120)

    def gather(self, tool, options=""):
        host = "{{ inventory_hostname }}" if tool == "ansible" else "%h"
        options += " -R exec" if tool == "clush" else ""
        line = recipe(tool).replace(QUERY, f"env HOST={host} {QUERY}")
        self.sh(line.replace(tool, f"{tool} {options}"))
        return self.folder / "cluster.txt"


@pytest.fixture
def site(lab, served):
    return Site(lab, served("mi210-x8"))


def recipe(tool):
    [line] = [s for s in example("clusters.md", "pdsh -w").splitlines() if s.startswith(tool)]
    return line


def read(path, status=0):
    result = cli("arch", "--json", "--from", path, status=status)
    groups = json.loads(result.stdout)["hosts"]
    return sorted(name for group in groups for name in group["hostnames"]), result.stderr


FORMS = ["pdsh", "clush", "clush -b", "ansible", "ansible -o", "ansible -v", "ansible -t tree"]


@pytest.mark.parametrize("form", FORMS)
def test_every_host_is_read_and_a_failed_one_is_named(site, form):
    tool, _, options = form.partition(" ")
    path = site.folder / ("tree" if "tree" in form else "cluster.txt")
    site.gather(tool, options)
    assert read(path) == (HOSTS, "")
    (site.folder / "gpu03").unlink()
    site.gather(tool, options)
    found, errors = read(path, status=3)
    assert found == ["gpu01", "gpu02", "gpu04"] and "No such file" in errors
    assert all("gpu03" in line.replace(f"{site.folder}/gpu03", "") for line in errors.splitlines())


def test_dshbak(site):
    site.sh(f"dshbak -c < {site.gather('pdsh')} > folded", status=0)
    assert read(site.folder / "folded") == (HOSTS, "")


def test_srun(lab, served, site):
    cluster = Cluster(lab, served("mi210-x8"))
    (cluster.folder / "bin/gpuinfo-cli").unlink()
    (cluster.folder / "bin/gpuinfo-cli").symlink_to(site.program)
    cluster.start_nodes(HOSTS)
    path = cluster.folder / "cluster.txt"
    [manual] = [block for block in man_examples("gpuinfo-cli.1") if "srun" in block]
    assert recipe("srun") in manual
    assert "gpu[01-04] (4 hosts):\nGPUs 0-7" in cluster.sh(manual).stdout
    assert path.read_text().count("\n") > 10 * len(HOSTS) and read(path) == (HOSTS, "")

    # Whether the pieces get mixed is a matter of timing.
    cluster.sh(recipe("srun").replace("--label", ""))
    result = cli("arch", "--from", path, status=None)
    assert "(4 hosts)" in result.stdout or "'srun --label" in result.stderr

    (site.folder / "gpu03").unlink()
    cluster.sh(recipe("srun"), status=3)
    found, errors = read(path, status=3)
    assert found == ["gpu01", "gpu02", "gpu04"] and "srun: error: gpu03: task 2" in errors


def test_diff_examples(site):
    site.gather("pdsh")
    replay(example("clusters.md", "diff --from"), lambda command: site.sh(command, status=1))
    assert site.sh(example("clusters.md", "--baseline"), status=0).stdout.count("no diff") == 2


def test_local_facts(site):
    facts = site.folder / "facts.d"
    site.sh(example("clusters.md", "facts.d").replace("/etc/ansible/facts.d", str(facts)), status=0)
    site.env["PATH"] = f"{build_dir()}:{site.env['PATH']}"
    arguments = shlex.quote(f"fact_path={facts} gather_subset=local filter=ansible_local")
    site.sh(f"ansible gpu01 -m setup -a {arguments} -t tree", status=0)
    fact = json.loads((site.folder / "tree/gpu01").read_text())["ansible_facts"]["ansible_local"]
    assert fact["gpuinfo"]["healthy"] is True and len(fact["gpuinfo"]["gpus"]) == 8
