"""A real slurmctld and slurmd for one simulated node, in namespaces of their own."""

import os
import pwd
import re
import subprocess
from typing import Any

from harness.daemon import Daemon
from harness.lab import Lab
from harness.process import SOURCE, Result, run, wait_until
from sim.node import built

NODE = "gpu01"

# Slurm finds its usual paths, but neither the host's files there nor its cgroups or network.
# getaddrinfo wants an address besides 127.0.0.1.
PREPARE = f"""
hostname {NODE}
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mount -t tmpfs none /sys/fs/cgroup
mount -t tmpfs none /run
mount --bind "$1/etc" /etc/slurm
mount --bind "$1/bin" /usr/local/bin
mount --bind "$1/hosts" /etc/hosts
mkdir /run/gpuinfo
ln -s "$2" /run/gpuinfo/gpuinfo.sock
echo ready
while read -r _; do :; done
"""

SLURM_CONF = """
ClusterName=test
SlurmctldHost={node}(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
PartitionName=all Nodes=ALL Default=YES
"""


class Cluster:
    def __init__(self, lab: Lab, daemon: Daemon) -> None:
        self.daemon = daemon
        self.folder = lab.folder()
        self.etc = self.folder / "etc"
        self.servers: list[subprocess.Popen[bytes]] = []
        for name in ("etc", "bin", "state", "spool"):
            (self.folder / name).mkdir()
        (self.folder / "bin/gpuinfo-cli").symlink_to(built("gpuinfo-cli"))
        health = "gpuinfo-slurm-health"
        (self.folder / "bin" / health).symlink_to(SOURCE / "contrib/slurm" / health)
        (self.etc / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (self.folder / "hosts").write_text(f"127.0.0.1 localhost {NODE}\n")

        as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        self.holder = subprocess.Popen(
            ["unshare", *as_user, "--net", "--uts", "--mount", "--pid", "--mount-proc"]
            + ["--kill-child", "bash", "-ec", PREPARE, "-", str(self.folder), str(daemon.socket)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        lab.callback(self.close)
        assert self.holder.stdout and self.holder.stdout.readline() == b"ready\n"
        self.enter = ["nsenter", "--target", str(self.holder.pid), "--net", "--uts", "--mount"]
        self.enter += [f"--pid=/proc/{self.holder.pid}/ns/pid_for_children"]
        self.enter += ["--user", "--preserve-credentials"] if as_user else []
        self.enter += ["env", "-C", str(self.folder)]

    def env(self) -> dict[str, str]:
        # Left to itself, hwloc would mix the real CPUs in with the simulated ones.
        env = self.daemon.node.env(HWLOC_COMPONENTS="-x86")
        env["PATH"] = f"/usr/local/bin:{env['PATH']}:/usr/sbin"
        return {name: value for name, value in env.items() if not name.startswith("SLURM_")}

    def sh(self, script: str, **options: Any) -> Result:
        return run(*self.enter, "bash", "-eo", "pipefail", "-c", script, env=self.env(), **options)

    def start_controller(self, settings: str) -> None:
        user = pwd.getpwuid(os.geteuid()).pw_name
        base = SLURM_CONF.format(node=NODE, user=user, folder=self.folder)
        (self.etc / "slurm.conf").write_text(base + settings + "\n")
        self.serve("slurmctld")
        wait_until(lambda: "Running as primary controller" in self.log("slurmctld"))

    def start(self, settings: str) -> None:
        """Start both servers with settings added to slurm.conf, and wait for the node."""
        self.start_controller(settings)
        self.serve("slurmd")
        wait_until(lambda: re.search(r"SlurmdStartTime=\d", self.show()))

    def start_nodes(self, names: list[str]) -> None:
        """Start a cluster of several nodes, whose slurmds share the host."""
        lines = [f"SlurmdSpoolDir={self.folder}/spool/%n", "SlurmdPidFile=/run/slurmd-%n.pid"]
        for port, name in enumerate(names, 17001):
            lines.append(f"NodeName={name} NodeHostname={NODE} Port={port}")
        self.start_controller("\n".join(lines))
        for name in names:
            self.serve("slurmd", "-N", name)
        wait_until(lambda: self.sh("sinfo -hN -o %t").stdout.split() == ["idle"] * len(names))

    def serve(self, program: str, *args: str) -> None:
        with open(self.folder / f"{program}.log", "a") as log:
            command = [*self.enter, program, "-D", *args]
            self.servers.append(subprocess.Popen(command, env=self.env(), stdout=log, stderr=log))

    def log(self, program: str) -> str:
        return (self.folder / f"{program}.log").read_text()

    def complaints(self) -> list[str]:
        """slurmd runs on with a bad gres.conf, and only its log tells."""
        lines = (self.log("slurmctld") + self.log("slurmd")).splitlines()
        bad = [line for line in lines if re.search("error|fatal|warning", line, re.I)]
        return [line for line in bad if re.search(r"gres|\bgpu\b|link|core|feature", line, re.I)]

    def show(self) -> str:
        return self.sh(f"scontrol show node {NODE}", status=None).stdout

    def field(self, key: str) -> str:
        match = re.search(rf"^ *{key}=(.*)", self.show(), re.M)
        return match[1] if match else ""

    def close(self) -> None:
        """When the first process of a PID namespace ends, so do all the others."""
        self.holder.communicate()
        for server in self.servers:
            server.wait()
        for log in self.folder.glob("*.log"):
            print(log.read_text())  # pytest shows this with a failure
