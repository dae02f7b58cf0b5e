"""Scripts for standin.c: what a runtime that we do not have would say about a machine."""

from dataclasses import dataclass, field
import json
import struct
from typing import Any

from .hardware import Gpu, Machine
from .sysfs import CPU_NAME

HSA_STATUS_ERROR = 0x1000
TRIPLE = "amdgcn-amd-amdhsa--"
CPU, GPU, DSP = range(3)
GENERIC = {
    "gfx9-generic": "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c",
    "gfx9-4-generic": "gfx942 gfx950",
    "gfx10-1-generic": "gfx1010 gfx1011 gfx1012 gfx1013",
    "gfx10-3-generic": "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
    "gfx11-generic": "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151",
    "gfx12-generic": "gfx1200 gfx1201",
}

# An attribute's name in the HSA headers: its number, struct format and usual value.
Table = dict[str, tuple[int, str, Any]]
SYSTEM: Table = {
    "VERSION_MAJOR": (0, "H", 1),
    "VERSION_MINOR": (1, "H", 1),
    "TIMESTAMP_FREQUENCY": (3, "Q", 10**9),
    "SIGNAL_MAX_WAIT": (4, "Q", 2**64 - 1),
    "ENDIANNESS": (5, "I", 0),
    "MACHINE_MODEL": (6, "I", 1),
}
AGENT: Table = {
    "NAME": (0, "64s", b""),
    "VENDOR_NAME": (1, "64s", b"AMD"),
    "FEATURE": (2, "I", 1),
    "MACHINE_MODEL": (3, "I", 1),
    "PROFILE": (4, "I", 0),
    "DEFAULT_FLOAT_ROUNDING_MODE": (5, "I", 2),
    "WAVEFRONT_SIZE": (6, "I", 0),
    "WORKGROUP_MAX_DIM": (7, "3H", (1024,) * 3),
    "WORKGROUP_MAX_SIZE": (8, "I", 1024),
    "GRID_MAX_DIM": (9, "3I", (2**32 - 1,) * 3),
    "GRID_MAX_SIZE": (10, "I", 2**32 - 1),
    "FBARRIER_MAX_SIZE": (11, "I", 32),
    "QUEUES_MAX": (12, "I", 128),
    "QUEUE_MIN_SIZE": (13, "I", 64),
    "QUEUE_MAX_SIZE": (14, "I", 131072),
    "QUEUE_TYPE": (15, "I", 0),
    "NODE": (16, "I", 0),
    "DEVICE": (17, "I", GPU),
    "CACHE_SIZE": (18, "4I", (16384, 8388608, 0, 0)),
    "FAST_F16_OPERATION": (24, "?", True),
    "CHIP_ID": (0xA000, "I", 0),
    "CACHELINE_SIZE": (0xA001, "I", 64),
    "COMPUTE_UNIT_COUNT": (0xA002, "I", 0),
    "MAX_CLOCK_FREQUENCY": (0xA003, "I", 1700),
    "DRIVER_NODE_ID": (0xA004, "I", 0),
    "MAX_ADDRESS_WATCH_POINTS": (0xA005, "I", 4),
    "BDFID": (0xA006, "I", 0),
    "PRODUCT_NAME": (0xA009, "64s", b""),
    "MAX_WAVES_PER_CU": (0xA00A, "I", 32),
    "NUM_SIMDS_PER_CU": (0xA00B, "I", 4),
    "NUM_SHADER_ENGINES": (0xA00C, "I", 4),
    "NUM_SHADER_ARRAYS_PER_SE": (0xA00D, "I", 1),
    "DOMAIN": (0xA00F, "I", 0),
    "UUID": (0xA011, "21s", b""),
    "ASIC_REVISION": (0xA012, "I", 1),
    "SVM_DIRECT_HOST_ACCESS": (0xA013, "?", False),
    "DRIVER_UID": (0xA112, "I", 0),
}
ISA: Table = {
    "NAME_LENGTH": (0, "I", 0),
    "NAME": (1, "", b""),
    "MACHINE_MODELS": (5, "2?", (False, True)),
    "PROFILES": (6, "2?", (True, False)),
    "DEFAULT_FLOAT_ROUNDING_MODES": (7, "3?", (False, False, True)),
    "BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES": (8, "3?", (False, False, True)),
    "FAST_F16_OPERATION": (9, "?", True),
    "WORKGROUP_MAX_DIM": (12, "3H", (1024,) * 3),
    "WORKGROUP_MAX_SIZE": (13, "I", 1024),
    "GRID_MAX_DIM": (14, "3I", (2**32 - 1,) * 3),
    "GRID_MAX_SIZE": (16, "Q", 2**64 - 1),
    "FBARRIER_MAX_SIZE": (17, "I", 32),
}
POOL: Table = {
    "SEGMENT": (0, "I", 0),
    "GLOBAL_FLAGS": (1, "I", 4),
    "SIZE": (2, "Q", 0),
    "RUNTIME_ALLOC_ALLOWED": (5, "?", True),
    "RUNTIME_ALLOC_GRANULE": (6, "Q", 4096),
    "RUNTIME_ALLOC_ALIGNMENT": (7, "Q", 4096),
    "ACCESSIBLE_BY_ALL": (15, "?", False),
}
FAILS = object()  # as an attribute's value: asking for it is an error


def encode(table: Table, **values: Any) -> dict[str, Any]:
    encoded: dict[str, Any] = {}
    for name, (number, layout, usual) in table.items():
        value = values.pop(name, usual)
        if value is FAILS:
            encoded[str(number)] = HSA_STATUS_ERROR
        else:
            parts = value if isinstance(value, tuple) else (value,)
            encoded[str(number)] = list(struct.pack(layout, *parts) if layout else value)
    assert not values, f"unknown attributes: {values}"
    return encoded


def pools(size: int) -> list[dict[str, Any]]:
    return [encode(POOL, SIZE=size)]


@dataclass
class StandIn:
    minor_version: int = 1  # 15 is ROCm 6.4 and 18 is ROCm 7: both add generic ISAs
    npu: bool = False
    old_spelling: bool = False  # gfx902+xnack
    machine: Machine | None = None  # what it sees instead of the node: WSL2 has no KFD
    failing: list[str] = field(default_factory=list)  # hsa_init or an iterate function
    gpu_values: dict[int, dict[str, Any]] = field(default_factory=dict)  # by GPU; of AGENT
    isa_values: dict[str, Any] = field(default_factory=dict)  # of ISA, for all
    needs_variable: str = ""  # without it, hsa_init finds no driver
    noise: str = ""  # hsa_init prints this to stdout
    endless: bool = False  # and never stops

    @property
    def generic_targets(self) -> dict[str, str]:
        return GENERIC if self.minor_version >= 15 else {}

    def isa(self, target: str) -> dict[str, Any]:
        name = f"{TRIPLE}{target}\0".encode()
        return encode(ISA, **{"NAME": name, "NAME_LENGTH": len(name), **self.isa_values})

    def targets(self, gpu: Gpu) -> list[str]:
        product = gpu.card.product
        if self.old_spelling:
            return [f"{product.gfx}+xnack"]
        xnack = ":xnack-" if product.version < (10, 3, 0) else ""
        features = (":sramecc+" if product.sramecc else "") + xnack
        families = (f for f, gfx in self.generic_targets.items() if product.gfx in gfx.split())
        return [name + features for name in (product.gfx, *families)]

    def gpu_agent(self, index: int, gpu: Gpu) -> dict[str, Any]:
        values: dict[str, Any] = {
            "NAME": gpu.card.product.gfx.encode(),
            "PRODUCT_NAME": gpu.card.product_name,
            "UUID": gpu.card.uuid.encode(),
            "NODE": gpu.node,
            "DRIVER_NODE_ID": gpu.node,
            "DRIVER_UID": gpu.gpu_id,
            "DOMAIN": gpu.domain,
            "BDFID": gpu.location_id,
            "CHIP_ID": gpu.card.product.device_id,
            "COMPUTE_UNIT_COUNT": gpu.compute_units,
            "WAVEFRONT_SIZE": gpu.card.product.wavefront_size,
            **self.gpu_values.get(index, {}),
        }
        isas = [self.isa(target) for target in self.targets(gpu)]
        return encode(AGENT, **values) | {"isas": isas, "pools": pools(gpu.vram_bytes)}

    def agents(self, machine: Machine) -> list[dict[str, Any]]:
        name = CPU_NAME.encode()
        agents = [
            encode(AGENT, DEVICE=CPU, NAME=name, PRODUCT_NAME=name, VENDOR_NAME=b"CPU", NODE=n)
            | {"pools": pools(256 << 30)}
            for n in range(machine.sockets)
        ]
        agents += [self.gpu_agent(*entry) for entry in enumerate(machine.gpus())]
        if self.npu:
            agents.append(encode(AGENT, DEVICE=DSP, NAME=b"aie2", PRODUCT_NAME=b"AIE-ML"))
        return agents

    def script(self, machine: Machine) -> str:
        machine = self.machine or machine
        known = {*self.generic_targets, *(card.product.gfx for card in machine.cards)}
        script = encode(SYSTEM, VERSION_MINOR=self.minor_version) | {
            "agents": self.agents(machine),
            "known_isas": {TRIPLE + target: self.isa(target) for target in sorted(known)},
            "failing": dict.fromkeys(self.failing, HSA_STATUS_ERROR),
            "needs_variable": self.needs_variable,
            "noise": self.noise,
            "endless": self.endless,
        }
        return json.dumps(script)
