"""The machines that tests run on."""

from copy import deepcopy
from dataclasses import replace
from typing import Any
import re

from .hardware import Card, Machine, Product

# fmt: off
MI210 = Product("AMD Instinct MI210", "gfx90a", 0x740F, compute_units=104,
                vram_mib=65520, shader_engines=8, sramecc=True)
MI300X = Product("AMD Instinct MI300X", "gfx942", 0x74A1, compute_units=304,
                 vram_mib=196608, shader_engines=32, clock_mhz=2100,
                 power_cap_watts=750, sramecc=True, dies=8)
MI350X = replace(MI300X, name="AMD Instinct MI350X", gfx="gfx950", device_id=0x75A0,
                 compute_units=256, vram_mib=294912, clock_mhz=2200)
RADEON_VII = Product("AMD Radeon VII", "gfx906", 0x66AF, compute_units=60)
RX_6600 = Product("AMD Radeon RX 6600 XT", "gfx1032", 0x73FF, compute_units=32,
                  vram_mib=8192, shader_engines=2, has_unique_id=False)
RX_9070 = Product("AMD Radeon RX 9070 XT", "gfx1201", 0x7550, clock_mhz=2400)
RADEON_780M = Product("AMD Radeon 780M", "gfx1103", 0x15BF, compute_units=12,
                      shader_engines=1, has_unique_id=False, integrated=True)
# No such GPU exists. It shows partitions to ROCr 5.2, which does not know gfx942.
MI300X_AS_GFX90A = replace(MI300X, gfx="gfx90a")
# fmt: on


def cards(product: Product, buses: str, **traits: Any) -> list[Card]:
    return [Card(product, f"0000:{bus}:00.0", **traits) for bus in buses.split()]


def eight_oams(product: Product, mode: str) -> Machine:
    """DRM has 64 minors and the BMC's display takes one, so CPX gives 63 partitions."""
    return Machine(
        cards(product, "05 26 46 65", numa=0, hive=1, mode=mode)
        + cards(product, "85 a6 c6", numa=1, hive=1, mode=mode)
        + cards(product, "e5", numa=1, hive=1, mode=mode, lost_partitions=int(mode == "CPX")),
        sockets=2,
    )


MACHINES = {
    "mi210": Machine(cards(MI210, "03")),
    "mi210-x8": Machine(
        cards(MI210, "63 43 03 26", numa=0, hive=1) + cards(MI210, "e3 c3 83 a3", numa=1, hive=2),
        sockets=2,
    ),
    "mi300x-spx": eight_oams(MI300X, "SPX"),
    "mi300x-cpx": eight_oams(MI300X, "CPX"),
    "gfx90a-spx": eight_oams(MI300X_AS_GFX90A, "SPX"),
    "gfx90a-cpx": eight_oams(MI300X_AS_GFX90A, "CPX"),
    # ROCr 6.3 does not know the second GPU, and 5.2 does not know the fourth either.
    "mixed": Machine(
        cards(RADEON_VII, "63") + cards(MI350X, "83") + cards(RX_6600, "43") + cards(RX_9070, "03")
    ),
    "apu": Machine(cards(RADEON_780M, "64"), driver_version=None),
    "no-gpu": Machine([], driver_loaded=False),
    # ROCr stops at renderD255, so this one needs the stand-in runtime.
    "mi210-x256": Machine(
        [
            Card(MI210, f"{n // 8:04x}:{n % 8 + 1:02x}:00.0", n // 128, hive=n // 8 + 1)
            for n in range(256)
        ],
        sockets=2,
    ),
}


def made_up_card(bus: int, target: str) -> Card:
    gfx, _, feature = target.partition(":")
    product = Product(f"Simulated {gfx}", gfx, 0x7F00, sramecc=feature == "sramecc+")
    return Card(product, f"0000:{bus:02x}:00.0")


def machine(name: str) -> Machine:
    """A machine of MACHINES, or one made up from a list like "gfx908:sramecc+,gfx1030"."""
    if name in MACHINES:
        return deepcopy(MACHINES[name])
    targets = name.split(",")
    if not all(re.fullmatch(r"gfx\d+[\da-f]{2}(:sramecc[+-])?", t) for t in targets):
        raise LookupError(f"no machine {name}: give gfx targets, or one of {' '.join(MACHINES)}")
    return Machine([made_up_card(*entry) for entry in enumerate(targets, 1)])
