"""A running simulated machine: its tree of files, and what can happen to it."""

from dataclasses import dataclass
import errno
import os
from pathlib import Path
import shutil
from typing import Any

from . import amdgpu, files, gpu_metrics, kfd, pci, sysfs
from .hardware import Card, Gpu, Machine, Product
from .standin import StandIn


@dataclass(frozen=True)
class Fault:
    """A rule of driver/faults.c."""

    operation: str  # open, read or start
    action: int | str  # an errno, "block" or "crash"
    pattern: str  # for the canonical path, so /sys/devices/... and not /sys/class/...

    def __str__(self) -> str:
        return f"{self.operation} {self.action} {self.pattern}"


RUNTIME_HANGS = Fault("start", "block", "/dev/kfd")
RUNTIME_CRASHES = Fault("start", "crash", "/dev/kfd")
RUNTIME_FAILS = Fault("start", errno.EIO, "/dev/kfd")
REMOVED_FILES_FAIL = Fault("read", errno.ENODEV, "/sys/* (deleted)")


def no_permission(path: str) -> list[Fault]:
    return [Fault("open", errno.EACCES, path)]


def outside_cgroup(*gpus: Gpu) -> list[Fault]:
    """A device cgroup denies the render node, and with it reads of the KFD node's files."""
    return [Fault("open", errno.EPERM, gpu.render_node) for gpu in gpus] + [
        Fault("read", errno.EPERM, f"/{kfd.TOPOLOGY}/nodes/{gpu.node}/*") for gpu in gpus
    ]


def build_dir() -> Path:
    return Path(os.environ.get("GPUINFO_BUILD", ".")).resolve()


def built(name: str) -> Path:
    path = build_dir() / name
    if not path.exists():
        raise FileNotFoundError(
            f"no {path}: run 'make all sim' in the build folder, "
            "and start there or name it in GPUINFO_BUILD"
        )
    return path


def environment(root: Path) -> dict[str, str]:
    """The variables that put a process on the machine whose tree is at root."""
    preloads = [*os.environ.get("LD_PRELOAD", "").split(), str(built("tests/sim/kfdsim.so"))]
    if "-fsanitize" in os.environ.get("CFLAGS", ""):
        # ASan dies at the runtime's first exception if libstdc++ came only by dlopen.
        preloads.append("libstdc++.so.6")
    return {
        "KFDSIM_ROOT": str(root),
        "LD_PRELOAD": " ".join(preloads),
        "PATH": f"{Path(__file__).resolve().parent}/bin:{os.environ['PATH']}",
        # gcc's ASan wants to be loaded first, but works behind a preload.
        "ASAN_OPTIONS": f"verify_asan_link_order=0:{os.environ.get('ASAN_OPTIONS', '')}",
        # ROCr 6.3 leaves a thread unjoined.
        "TSAN_OPTIONS": f"report_thread_leaks=0:{os.environ.get('TSAN_OPTIONS', '')}",
    }


class Node:
    """Cards are given by their position in machine.cards at the time."""

    def __init__(self, machine: Machine, root: Path, standin: StandIn | None = None) -> None:
        self.machine = machine
        self.root = root.resolve()
        self.standin = standin
        self.variables: dict[str, str] = {}  # added to every process's environment
        self.clock_ahead = 0
        self._faults: list[Fault] = []
        self._files: files.Files = {}
        self._nodes: files.Files = {}
        self._generation = 0
        files.write(self.root, {"armed": b"\0", "starts": b""})
        (self.root / "starts").chmod(0o666)
        self.sync()

    @property
    def gpus(self) -> list[Gpu]:
        return self.machine.gpus()

    def env(self, faults: list[Fault] | None = None, **variables: str) -> dict[str, str]:
        """The whole environment for a process on this node, with faults of its own."""
        env = {**os.environ, **environment(self.root), **self.variables}
        if self.standin:
            env["HSA_RUNTIME_LIB"] = str(built("tests/sim/standin-hsa.so"))
        if faults:
            env["KFDSIM_FAULTS"] = "\n".join(map(str, faults))
        return env | variables

    def set_clock_ahead(self, seconds: int) -> None:
        """Step the time of day, for the processes that start after the first call."""
        self.clock_ahead = seconds
        self.variables["KFDSIM_CLOCK"] = str(self.root / "clock")
        (self.root / "clock.new").symlink_to(str(seconds))
        (self.root / "clock.new").rename(self.root / "clock")

    def runtime_starts(self) -> list[int]:
        """The pid behind each call of hsa_init so far."""
        return [int(pid) for pid in (self.root / "starts").read_text().split()]

    def inject(self, *faults: Fault) -> None:
        """Apply faults to every process, including those that already run."""
        self._set_faults(self._faults + [f for f in faults if f not in self._faults])

    def withdraw(self, *faults: Fault) -> None:
        """End faults. What they blocked goes on."""
        self._set_faults([fault for fault in self._faults if fault not in faults])

    def sensor_fault(self, card: int, name: str, action: int | str = "block") -> Fault:
        """A fault for inject(): reading the card's file blocks, or fails with an errno."""
        device = pci.pci_path(self.machine.cards[card])
        return Fault("read", action, os.path.normpath(f"/{device}/{self._pci_name(card, name)}"))

    def set_sensor(self, card: int, name: str, value: str | int | bytes | None) -> None:
        """Change or, with None, remove a file such as gpu_busy_percent or hwmon/temp2_input.

        A link's file, such as current_link_width, is that of the card's end of the link to its
        slot. The other end has slot/max_link_width, and the GPU itself gpu/current_link_width.
        """
        content = f"{value}\n".encode() if isinstance(value, (str, int)) else value
        self.machine.cards[card].files[self._pci_name(card, name)] = content
        self.sync()

    def set_metrics(self, card: int, revision: str | None = None, **values: Any) -> None:
        """Change the revision of the card's gpu_metrics, or fields of it. None is all ones."""
        assert all(map(gpu_metrics.is_field, values)), values
        changed = self.machine.cards[card]
        changed.metrics_revision = revision or changed.metrics_revision
        changed.metrics |= values
        self.sync()

    def advance_metrics(
        self, card: int, seconds: float, watts: float = 0, power: float = 0, thermal: float = 0
    ) -> None:
        """Move the counters in gpu_metrics on, throttled for these shares of the time."""
        now = amdgpu.metrics(self.machine.cards[card])
        increases = {
            "energy_accumulator": seconds * watts * 2**16,
            "accumulation_counter": seconds * 1000,
            "ppt_residency_acc": seconds * 1000 * power,
            "socket_thm_residency_acc": seconds * 1000 * thermal,
        }
        self.set_metrics(card, **{name: now[name] + round(by) for name, by in increases.items()})

    def set_ras_events(self, card: int, fatal: int = 0, created: int = 0, used: int = 0) -> None:
        """Set the counts of fatal errors, and of poison that was created and used."""
        self.set_sensor(card, "ras/event_state", amdgpu.event_state(fatal, created, used))

    def set_bad_pages(self, card: int, states: str) -> None:
        """Each letter is a page: R for retired, P for pending and F for failed."""
        lines = (f"0x{page:08x} : 0x00001000 : {state}\n" for page, state in enumerate(states))
        self.set_sensor(card, "ras/gpu_vram_bad_pages", "".join(lines).encode())

    def set_aer(self, card: int, kind: str, count: int, device: str = "gpu") -> None:
        """The kind is correctable, nonfatal or fatal, and the device is gpu or slot."""
        self.set_sensor(card, f"{device}/aer_dev_{kind}", pci.aer_counts(kind, count))

    def set_coredump(self, card: int, name: str | None) -> None:
        """Leave a devcoredump such as devcd1, as a reset does, or let it expire."""
        self.machine.cards[card].coredump = name
        self.sync()

    def allow_suspend(self, card: int, delay_ms: int = 5000) -> None:
        """Turn on runtime power management, as on a Radeon. The card does not suspend by itself."""
        self.set_sensor(card, "power/autosuspend_delay_ms", delay_ms)
        self.set_sensor(card, "power/control", "auto")

    def set_product_name(self, card: int, name: bytes) -> None:
        self.machine.cards[card].name = name
        self.sync()

    def remove_card(self, card: int) -> Card:
        """Drop a card off the bus. KFD renumbers the nodes after it."""
        removed = self.machine.cards.pop(card)
        self.sync()
        return removed

    def restore_card(self, card: Card) -> None:
        """Bring back what remove_card() returned."""
        self.machine.cards.append(card)
        self.machine.cards.sort(key=lambda card: card.render_minor)
        self.sync()

    def add_card(self, product: Product, address: str, driver: str | None = "amdgpu") -> None:
        """A card that amdgpu failed to bring up has no driver; one for a VM has vfio-pci."""
        self.machine.plug(Card(product, address, driver=driver))
        self.sync()

    def bind(self, card: int, driver: str | None) -> None:
        self.machine.cards[card].driver = driver
        self.sync()

    def repartition(self, card: int, mode: str) -> None:
        self.machine.cards[card].mode = mode
        self.machine.cards[card].lost_partitions = 0
        self.sync()

    def unload_driver(self) -> None:
        self.machine.driver_loaded = False
        self.sync()

    def load_driver(self) -> None:
        self.machine.driver_loaded = True
        self.sync()

    def sync(self) -> None:
        """Make the tree show self.machine and self.standin, after any change to them."""
        old, self._files = self._files, sysfs.machine_files(self.machine)
        if self.standin:
            self._files["standin.json"] = self.standin.script(self.machine)
        changed = {name: new for name, new in self._files.items() if old.get(name) != new}
        files.write(self.root, changed)
        for name in (name for name in changed if name.startswith("dev/")):
            (self.root / name).chmod(0o666)
        self._sync_topology()
        if gone := old.keys() - self._files.keys():
            self.inject(REMOVED_FILES_FAIL)
            files.remove(self.root, gone)

    def _sync_topology(self) -> None:
        """KFD rebuilds all nodes at any change, and counts the changes since it was loaded."""
        nodes = kfd.nodes(self.machine) if self.machine.driver_loaded else {}
        if nodes == self._nodes:
            return
        topology = self.root / kfd.TOPOLOGY
        files.write(self.root / "new-nodes", nodes)
        if self._nodes:
            (topology / "nodes").rename(self.root / "old-nodes")
        if nodes:
            (self.root / "new-nodes").rename(topology / "nodes")
            self._generation += 1
            files.overwrite(topology / "generation_id", self._generation)
        else:
            self._generation = 0
            (topology / "generation_id").unlink()
        if self._nodes:
            shutil.rmtree(self.root / "old-nodes")
        self._nodes = nodes

    def _pci_name(self, card: int, name: str) -> str:
        """A name of set_sensor(), relative to the GPU's PCI folder."""
        bridges = len(pci.bridges(self.machine.cards[card]))
        if name.startswith(("current_link_", "max_link_")):
            return "../" * (bridges - 1) + name
        name = name.removeprefix("gpu/").replace("slot/", "../" * bridges)
        return name.replace("hwmon/", f"hwmon/{amdgpu.hwmon_name(self.machine.cards[card])}/")

    def _set_faults(self, faults: list[Fault]) -> None:
        self._faults = faults
        files.overwrite(self.root / "new-faults", "\n".join(map(str, faults)))
        (self.root / "new-faults").rename(self.root / "faults")
        files.overwrite(self.root / "armed", bytes([bool(faults)]))
