"""Processes on a simulated machine's GPUs: KFD's folder for each, and its folder in /proc.

The formats are those of Linux 6.12. No real cgroup is made or changed. When a program opens the
folder /proc/NAME, the simulated driver gives it the tree's proc/NAME if there is one.
"""

from contextlib import suppress
from dataclasses import dataclass, field
import itertools
import json
import os
from pathlib import Path
import shutil
import socket
import struct
import threading
import time

from . import files
from .node import Node

GIB = 1 << 30
KFD_PROC = "sys/devices/virtual/kfd/kfd/proc"
HOST_PID_NAMESPACE = "pid:[4026531836]"
SLURM_SCOPE = "/system.slice/slurmstepd.scope"
# No real process has a PID above this, so a simulated one never hides a real one.
PID_MAX = 1 << 22


def slurm(job: int | str, step: int | str = 0) -> str:
    """A task's cgroup in Slurm's v2 layout."""
    return f"{SLURM_SCOPE}/job_{job}/step_{step}/user/task_0"


def pod(uid: str) -> str:
    name = f"kubepods-pod{uid.replace('-', '_')}.slice"
    return f"/kubepods.slice/{name}/cri-containerd-{'c' * 64}.scope"


def docker(container: str) -> str:
    return f"/system.slice/docker-{container}.scope"


def unit(name: str) -> str:
    return f"/system.slice/{name}"


def ticks_since_boot() -> int:
    return int(time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK"))


@dataclass
class Task:
    """What /proc says of a process."""

    name: str | bytes = "python3"
    uid: int = field(default_factory=os.geteuid)
    cgroup: str = "/"  # a v2 path, or the whole text of the file
    started: int = field(default_factory=ticks_since_boot)
    state: str = "S"
    flags: int = 0x400000
    threads: int = 1
    cmdline: bytes = b"python3\0--token=SECRET\0"

    def files(self, pid: int) -> files.Files:
        name = os.fsencode(self.name)[:15]
        rest = f"{self.state} 1 {pid} {pid} 0 -1 {self.flags} 0 0 0 0 0 0 0 0 20 0 {self.threads} 0"
        uids = f"\t{self.uid}" * 4
        escaped = name.replace(b"\\", b"\\\\").replace(b"\n", b"\\n")
        return {
            "stat": b"%d (%s) %s %d 0 0\n" % (pid, name, rest.encode(), self.started),
            "status": b"Name:\t%s\nUid:%s\nNSpid:\t%d\n" % (escaped, uids.encode(), pid),
            "cgroup": f"0::{self.cgroup}" if self.cgroup.startswith("/") else self.cgroup,
            "cmdline": self.cmdline,
            "environ": b"TOKEN=SECRET\0",
        }


class Processes:
    """GPUs are given by their position in node.gpus, which is their index in the inventory."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.kfd = node.root / KFD_PROC
        self.proc = node.root / "proc"
        self._pids = itertools.count(PID_MAX + 1)
        self.kfd.mkdir(parents=True, exist_ok=True)
        self.set_daemon_namespace(HOST_PID_NAMESPACE)
        self.mount_proc()
        self.mount_proc(seen_by="self")

    def start(
        self,
        gpus: dict[int, int],
        cgroup: str = "/",
        name: str | bytes = "python3",
        uid: int | None = None,
        pid: int | None = None,
    ) -> int:
        """Start a process with a queue and so many bytes on each of gpus, and return its PID."""
        pid = pid or next(self._pids)
        self.set_task(pid, Task(name, os.geteuid() if uid is None else uid, cgroup))
        self.open_kfd(pid, gpus)
        return pid

    def adopt(self, pid: int, gpus: dict[int, int], cgroup: str | None = None) -> None:
        """Put a real process on gpus. Its own /proc is used, but for a cgroup that is given."""
        if cgroup:
            self._replace(self.proc / str(pid), {"cgroup": Task(cgroup=cgroup).files(0)["cgroup"]})
            for name in "stat", "status":
                (self.proc / f"{pid}/{name}").symlink_to(f"/proc/{pid}/{name}")
        self.open_kfd(pid, gpus)

    def end(self, pid: int) -> None:
        self._remove(self.kfd / str(pid))
        self.set_task(pid, None)

    def set_task(self, pid: int, task: Task | None) -> None:
        """Change or remove the process in /proc alone. KFD's folder can outlive its process."""
        folder = self.proc / str(pid)
        if not task:
            self._remove(folder)
            return
        folder.mkdir(exist_ok=True)
        for name, content in task.files(pid).items():
            self._put(folder / name, content)

    def open_kfd(self, pid: int, gpus: dict[int, int]) -> None:
        """KFD makes files for every GPU, used or not."""
        content: files.Files = {"pasid": 0, "queues/.keep": b""}
        for gpu in self.node.gpus:
            content |= {f"vram_{gpu.gpu_id}": 0, f"sdma_{gpu.gpu_id}": 0}
            content[f"stats_{gpu.gpu_id}/evicted_ms"] = 0
            if gpu.card.product.version[0] == 9:
                content[f"stats_{gpu.gpu_id}/cu_occupancy"] = 0
        for index, vram_bytes in gpus.items():
            content |= self._use(index, vram_bytes, queue=True)
        self._replace(self.kfd / str(pid), content)

    def use(self, pid: int, gpu: int, vram_bytes: int, queue: bool = True) -> None:
        """Change what a process has on one GPU."""
        folder = self.kfd / str(pid)
        if not queue:
            self._remove(folder / f"queues/{gpu}")
        for name, content in self._use(gpu, vram_bytes, queue).items():
            (folder / name).parent.mkdir(exist_ok=True)
            self._put(folder / name, content)

    def set_occupancy(self, pid: int, gpu: int, compute_units: int) -> None:
        gpu_id = self.node.gpus[gpu].gpu_id
        self._put(self.kfd / f"{pid}/stats_{gpu_id}/cu_occupancy", compute_units)

    def start_slurmstepd(self, sluid: str, job: int, step: str = "0") -> str:
        """Start a step as Slurm 26.05 does, and return the cgroup for its tasks."""
        pid, cgroup = next(self._pids), f"{SLURM_SCOPE}/{sluid}/step_{step}"
        title = f"slurmstepd: [{job}.{step}]\0\0\0".encode()
        self.set_task(pid, Task("slurmstepd", 0, f"{cgroup}/slurm", cmdline=title))
        files.write(self.node.root, {f"sys/fs/cgroup{cgroup}/slurm/cgroup.procs": pid})
        return f"{cgroup}/user/task_0"

    def mount_proc(self, options: str = "rw", seen_by: str = "1") -> None:
        """Set the options of the host's /proc, or with seen_by="self" of the daemon's own."""
        mounts = f"sysfs /sys sysfs rw 0 0\nproc /proc proc {options} 0 0"
        (self.proc / seen_by).mkdir(exist_ok=True)
        self._put(self.proc / seen_by / "mounts", mounts)

    def set_daemon_namespace(self, namespace: str) -> None:
        link = self.proc / "self/ns/pid"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(namespace)

    def put_callers_on_host(self) -> None:
        """Make clients seem to be in the host's PID namespace, as a test's own Slurm is not."""
        task = Task(started=0).files(1) | {"status": "Name:\tcaller\nNSpid:\t1"}
        files.write(self.proc, files.under("others", task))

    def serve_slurm_tasks(self) -> socket.socket:
        """Answer bin/hold-gpus until the socket that this returns is shut down."""
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self.node.root / "tasks.sock"))
        listener.listen()

        def accept() -> None:
            with suppress(OSError), listener:
                while True:
                    client = listener.accept()[0]
                    threading.Thread(target=self._follow_task, args=[client], daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        return listener

    def _follow_task(self, client: socket.socket) -> None:
        """The socket tells the task's PID on the host, and closes when the task has ended."""
        with client, client.makefile() as lines:
            credentials = client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            pid, task = struct.unpack("3i", credentials)[0], json.loads(lines.readline())
            gpus = dict.fromkeys(task["gpus"], task["vram_bytes"])
            self.adopt(pid, gpus, slurm(task["job"], task["step"]))
            client.sendall(b"\n")
            lines.read()
        self.end(pid)

    def _use(self, gpu: int, vram_bytes: int, queue: bool) -> files.Files:
        gpu_id = self.node.gpus[gpu].gpu_id
        properties: files.Files = {"gpuid": b"%d" % gpu_id, "type": b"0", "size": b"4096"}
        queues = files.under(f"queues/{gpu}", properties) if queue else {}
        return {f"vram_{gpu_id}": vram_bytes} | queues

    def _put(self, path: Path, content: str | int | bytes | files.Link) -> None:
        """A reader gets the old content or the new, and never a part."""
        new = self._spare_name()
        files.write(new.parent, {new.name: content})
        new.rename(path)

    def _replace(self, folder: Path, content: files.Files) -> None:
        """The folder appears whole, and with a new inode number."""
        new = self._spare_name()
        files.write(new, content)
        os.utime(new, (new.stat().st_mtime + self.node.clock_ahead,) * 2)
        self._remove(folder)
        new.rename(folder)

    def _remove(self, folder: Path) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder.rename(self._spare_name()))

    def _spare_name(self) -> Path:
        return self.node.root / f"process-{threading.get_ident()}-{time.monotonic_ns()}"
