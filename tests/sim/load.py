"""Made-up jobs on a simulated machine, whose GPUs' readings move as they would under such work."""

from dataclasses import dataclass
import math
import random
import threading
import time
from typing import Callable

from . import amdgpu
from .files import overwrite
from .hardware import MIB, Card, Gpu
from .node import Node
from .processes import Processes, docker, slurm

IDLE_WATTS = 42
AIR_CELSIUS = 36
POWER_LIMIT_BIT = 1  # of indep_throttle_status


def training(seconds: float) -> float:
    """Full load, but for the pauses in which a checkpoint is written."""
    return 0.1 if seconds % 50 > 43 else 0.97


def serving(seconds: float) -> float:
    return 0.5 + 0.3 * math.sin(seconds / 9) + 0.12 * math.sin(seconds / 2.3)


def bursts(seconds: float) -> float:
    return 0.8 if seconds % 30 < 12 else 0


@dataclass(frozen=True)
class Job:
    name: str
    uid: int
    cgroup: str
    load: Callable[[float], float]  # from 0 to 1, at a time in seconds
    memory: float  # the share of each GPU's VRAM that it holds


TRAINING = Job("python3", 20001, slurm(48211), training, 0.85)
SERVING = Job("vllm", 20002, docker("3f9c1b7e52d8".ljust(64, "0")), serving, 0.6)
DYNAMICS = Job("gmx_mpi", 20003, slurm(48230), bursts, 0.15)
# The job on each GPU, by its index. The pattern repeats on a machine with more than eight.
PLACES = [TRAINING] * 4 + [SERVING] * 2 + [DYNAMICS, None]


class Load(threading.Thread):
    """The jobs are there at once, and move after start(). Change nothing else while they do."""

    def __init__(self, node: Node, period: float = 0.5) -> None:
        super().__init__(daemon=True)
        self.node = node
        self.period = period
        self.processes = Processes(node)
        self.processes.put_callers_on_host()
        self._stopping = threading.Event()
        self._random = random.Random(0)
        self._celsius = {card.address: AIR_CELSIUS + 20.0 for card in node.machine.cards}
        self._jobs = {
            index: (job, self.processes.start({index: 0}, job.cgroup, job.name, job.uid))
            for index in range(len(node.gpus))
            if (job := PLACES[index % len(PLACES)])
        }
        self._move(0)

    def run(self) -> None:
        start = time.monotonic()
        while not self._stopping.wait(self.period):
            self._move(time.monotonic() - start)

    def stop(self) -> None:
        self._stopping.set()
        self.join()

    def _move(self, seconds: float) -> None:
        gpus = self.node.gpus
        uses = [self._move_process(index, gpu, seconds) for index, gpu in enumerate(gpus)]
        for card in self.node.machine.cards:
            loads, sizes = zip(*(use for gpu, use in zip(gpus, uses) if gpu.card is card))
            self._set_readings(card, list(loads), sum(sizes))
        self.node.sync()

    def _move_process(self, index: int, gpu: Gpu, seconds: float) -> tuple[float, int]:
        """Returns the GPU's load, and the bytes that are in use."""
        if index not in self._jobs:
            return 0, 0
        job, pid = self._jobs[index]
        # The ranks of one training keep in step, and other processes do not.
        load = job.load(seconds if job is TRAINING else seconds + 17 * index)
        load = min(1, load * self._random.uniform(0.95, 1.05))
        vram_bytes = int(gpu.vram_bytes * job.memory * (0.85 + 0.15 * load))
        overwrite(self.processes.kfd / f"{pid}/vram_{gpu.gpu_id}", vram_bytes)
        if gpu.card.product.version[0] == 9:
            self.processes.set_occupancy(pid, index, round(load * gpu.compute_units))
        return load, vram_bytes

    def _set_readings(self, card: Card, loads: list[float], vram_bytes: int) -> None:
        product, load = card.product, sum(loads) / len(loads)
        watts = min(IDLE_WATTS + load * product.power_cap_watts * 0.95, product.power_cap_watts)
        limited = watts == product.power_cap_watts
        self._celsius[card.address] += (
            (AIR_CELSIUS + 48 * load - self._celsius[card.address]) * self.period / 8
        )
        sensors = {
            "power1_input": watts * 1e6,
            "power1_average": watts * 1e6,
            "freq1_input": (product.clock_mhz * (0.94 if limited else 1) if load else 800) * 1e6,
            **{f"temp{n}_input": self._celsius[card.address] * 1000 for n in (1, 2, 3)},
        }
        present, hwmon = amdgpu.hwmon_files(card), f"hwmon/{amdgpu.hwmon_name(card)}"
        files = {f"{hwmon}/{name}": value for name, value in sensors.items() if name in present}
        files |= {"gpu_busy_percent": load * 100, "mem_info_vram_used": vram_bytes + 10 * MIB}
        card.files |= {name: b"%d\n" % value for name, value in files.items()}

        before, ticks = amdgpu.metrics(card), round(self.period * 1000)
        card.metrics |= {
            "indep_throttle_status": POWER_LIMIT_BIT * limited,
            "accumulation_counter": before["accumulation_counter"] + ticks,
            "ppt_residency_acc": before["ppt_residency_acc"] + ticks * limited,
            "energy_accumulator": before["energy_accumulator"] + int(watts * self.period * 2**16),
            **{f"{n}.gfx_busy_inst": [round(100 * part)] for n, part in enumerate(loads)},
        }
