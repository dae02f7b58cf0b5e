"""What the PCI core shows of a card, the bridges above it and the NICs, whatever the driver."""

from typing import NamedTuple

from .files import Files, Link, under
from .hardware import Card, Nic

AER_TOTALS = {"correctable": "COR", "nonfatal": "NONFATAL", "fatal": "FATAL"}


class Bridge(NamedTuple):
    address: str
    vendor: int
    device: int


def bridges(card: Card) -> list[Bridge]:
    """The slot's port, and then the two ports of the card's own switch. An APU has no switch.

    Their addresses are on the card's bus, so that a machine need not leave buses free for them.
    """
    if card.product.integrated:
        switch = []
    elif card.product.dies > 1:
        switch = [(0x1022, 0x1500), (0x1002, 0x1501)]
    elif card.product.is_instinct:
        switch = [(0x1022, 0x14C7), (0x1002, 0x14C8)]
    else:
        switch = [(0x1002, 0x1478), (0x1002, 0x1479)]
    ports = enumerate([(0x1022, 0x1483), *switch], 0x1D)
    return [Bridge(f"{card.address[:-5]}:{number:02x}.0", *ids) for number, ids in ports]


def host_bridge_path(address: str) -> str:
    return f"sys/devices/pci{address[:-5]}"


def pci_path(card: Card) -> str:
    parts = [bridge.address for bridge in bridges(card)] + [card.address]
    return "/".join([host_bridge_path(card.address), *parts])


def aer_counts(kind: str, count: int) -> str:
    first = "RxErr" if kind == "correctable" else "DLP"
    return f"{first} {count}\nTOTAL_ERR_{AER_TOTALS[kind]} {count}"


def device_files(vendor: int, device: int, device_class: int) -> Files:
    return {
        "vendor": f"0x{vendor:04x}",
        "device": f"0x{device:04x}",
        "class": f"0x{device_class:06x}",
        "current_link_speed": "16.0 GT/s PCIe",
        "current_link_width": 16,
        "max_link_speed": "16.0 GT/s PCIe",
        "max_link_width": 16,
        **{f"aer_dev_{kind}": aer_counts(kind, 0) for kind in AER_TOTALS},
    }


def bridge_files(card: Card) -> Files:
    files: Files = {}
    path = host_bridge_path(card.address)
    for bridge in bridges(card):
        path += f"/{bridge.address}"
        files |= under(path, device_files(bridge.vendor, bridge.device, 0x060400))
        files[f"sys/bus/pci/devices/{bridge.address}"] = Link(path)
    return files


def gpu_files(card: Card, driver: str | None) -> Files:
    product = card.product
    instinct_class = 0x120000 if product.dies > 1 else 0x038000
    return {
        **device_files(
            0x1002, product.device_id, instinct_class if product.is_instinct else 0x030000
        ),
        "power/control": "on",
        "power/runtime_status": "active",
        "power_state": "D0",
        "uevent": (f"DRIVER={driver}\n" if driver else "")
        + f"PCI_ID=1002:{product.device_id:04X}\nPCI_SLOT_NAME={card.address}",
    }


def nic_files(nic: Nic, numa_node: int) -> Files:
    device = f"{host_bridge_path((nic.beside or nic).address)}/{nic.address}"
    return {
        **under(device, device_files(0x15B3, 0x1021, 0x020700)),
        f"{device}/numa_node": numa_node,
        f"{device}/infiniband/{nic.name}/device": Link(device),
        f"sys/bus/pci/devices/{nic.address}": Link(device),
        f"sys/class/infiniband/{nic.name}": Link(f"{device}/infiniband/{nic.name}"),
    }
