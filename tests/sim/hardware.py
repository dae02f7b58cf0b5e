"""What a simulated machine is made of."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

MIB = 1 << 20
PARTITIONS = {"SPX": 1, "DPX": 2, "QPX": 4, "CPX": 8}


@dataclass(frozen=True)
class Product:
    name: str
    gfx: str
    device_id: int
    compute_units: int = 64
    vram_mib: int = 16384
    shader_engines: int = 4
    clock_mhz: int = 1700
    power_cap_watts: int = 300
    sramecc: bool = False
    has_unique_id: bool = True
    integrated: bool = False
    dies: int = 1  # XCCs; a product with several can be partitioned

    @property
    def version(self) -> tuple[int, int, int]:
        return int(self.gfx[3:-2]), int(self.gfx[-2], 16), int(self.gfx[-1], 16)

    @property
    def wavefront_size(self) -> int:
        return 32 if self.version[0] >= 10 else 64

    @property
    def is_instinct(self) -> bool:
        return "Instinct" in self.name

    @property
    def metrics_revision(self) -> str:
        return "2.1" if self.integrated else "1.8" if self.dies > 1 else "1.3"


@dataclass
class Card:
    """A physical GPU."""

    product: Product
    address: str
    numa: int = 0
    hive: int = 0  # cards with the same non-zero number are linked by XGMI
    mode: str = "SPX"
    memory_mode: str = "NPS1"
    lost_partitions: int = 0  # the last ones, for which DRM had no minor left
    driver: str | None = "amdgpu"
    name: bytes | None = None  # instead of the product's
    files: dict[str, bytes | None] = field(default_factory=dict)  # changed PCI files
    metrics: dict[str, Any] = field(default_factory=dict)  # changed fields of gpu_metrics
    metrics_revision: str | None = None  # instead of the product's
    coredump: str | None = None  # the name of its devcoredump device
    render_minor: int = 0  # the first one; Machine.plug assigns it

    @property
    def product_name(self) -> bytes:
        return self.product.name.encode() if self.name is None else self.name

    @property
    def unique_id(self) -> int:
        return stable_id(self.address) if self.product.has_unique_id else 0

    @property
    def uuid(self) -> str:
        return f"GPU-{self.unique_id:016x}" if self.unique_id else "GPU-XX"

    @property
    def hive_id(self) -> int:
        return stable_id(f"hive {self.hive}") if self.hive else 0


@dataclass
class Nic:
    """An RDMA device."""

    name: str
    address: str
    numa: int = 0
    beside: Card | None = None  # a card under the same host bridge


@dataclass
class Gpu:
    """A KFD GPU node: a whole card, or one partition of it."""

    card: Card
    partition: int
    node: int
    gpu_id: int

    @property
    def render_minor(self) -> int:
        return self.card.render_minor + self.partition

    @property
    def render_node(self) -> str:
        return f"/dev/dri/renderD{self.render_minor}"

    @property
    def domain(self) -> int:
        return int(self.card.address[:-8], 16)

    @property
    def location_id(self) -> int:
        bus, device = (int(part, 16) for part in self.card.address[-7:-2].split(":"))
        return bus << 8 | device << 3 | self.partition

    def share(self, total: int) -> int:
        return total // PARTITIONS[self.card.mode]

    @property
    def compute_units(self) -> int:
        return self.share(self.card.product.compute_units)

    @property
    def vram_bytes(self) -> int:
        return self.share(self.card.product.vram_mib * MIB)


@dataclass
class Machine:
    """One NUMA node per socket. CPUs are numbered as Linux does: SMT siblings last."""

    cards: list[Card]
    sockets: int = 1
    cores: int = 8  # per socket
    threads: int = 2  # per core
    driver_version: str | None = "6.8.5"  # None for the kernel's own amdgpu
    driver_loaded: bool = True
    bad_page_threshold: int = -1  # the module's parameter
    nics: list[Nic] = field(default_factory=list)

    def __post_init__(self) -> None:
        cards, self.cards = self.cards, []
        for card in cards:
            self.plug(card)

    def plug(self, card: Card) -> None:
        ends = (other.render_minor + other.product.dies for other in self.cards)
        card.render_minor = max(ends, default=128)
        self.cards.append(card)

    def cpus(self, socket: int) -> list[range]:
        """A socket's CPUs: one range for each SMT thread."""
        firsts = ((t * self.sockets + socket) * self.cores for t in range(self.threads))
        return [range(first, first + self.cores) for first in firsts]

    def driver_of(self, card: Card) -> str | None:
        unloaded = card.driver == "amdgpu" and not self.driver_loaded
        return None if unloaded else card.driver

    def gpus(self) -> list[Gpu]:
        gpus: dict[int, Gpu] = {}
        for card in (card for card in self.cards if self.driver_of(card) == "amdgpu"):
            for part in range(PARTITIONS[card.mode] - card.lost_partitions):
                gpu_id = stable_id(f"{card.address} {card.mode} {part}") % 0xFFF0 + 1
                while gpu_id in gpus:
                    gpu_id += 1
                gpus[gpu_id] = Gpu(card, part, self.sockets + len(gpus), gpu_id)
        return list(gpus.values())


def stable_id(seed: str) -> int:
    """A 64-bit number that looks random and is the same in every run."""
    return int.from_bytes(sha256(seed.encode()).digest()[:8], "big")
