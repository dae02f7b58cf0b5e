"""A machine's files other than KFD's nodes: CPUs, cards, the driver and device nodes."""

from os.path import normpath
from typing import Iterable

from .amdgpu import amdgpu_files, hwmon_name
from .files import Files, Link, under
from .hardware import Card, Machine
from .kfd import TOPOLOGY
from .pci import bridge_files, gpu_files, nic_files, pci_path

CPU_NAME = "Simulated CPU"
# As AMD advises them for a host with Instinct GPUs.
KERNEL_SETTINGS: Files = {
    "proc/cmdline": "ro amd_iommu=on iommu=pt pci=realloc=off,noaer",
    "proc/sys/kernel/numa_balancing": 0,
    "sys/kernel/mm/transparent_hugepage/enabled": "[always] madvise never",
}


def cpu_list(machine: Machine, socket: int) -> str:
    ranges = machine.cpus(socket)
    if machine.sockets == 1:
        return f"0-{ranges[-1][-1]}"
    return ",".join(f"{cpus[0]}-{cpus[-1]}" for cpus in ranges)


def cpu_mask(cpus: Iterable[int]) -> str:
    mask = sum(1 << cpu for cpu in cpus)
    shifts = reversed(range(0, mask.bit_length(), 32))
    return ",".join(f"{mask >> shift & 0xFFFFFFFF:08x}" for shift in shifts)


def core_files(machine: Machine, socket: int, core: int) -> Files:
    siblings = [cpus[core] for cpus in machine.cpus(socket)]
    files: Files = {
        "topology/physical_package_id": socket,
        "topology/core_id": core,
        "topology/thread_siblings": cpu_mask(siblings),
        "topology/thread_siblings_list": ",".join(map(str, siblings)),
        "topology/core_siblings": cpu_mask(c for r in machine.cpus(socket) for c in r),
        "topology/core_siblings_list": cpu_list(machine, socket),
    }
    if core == 0:  # ROCr 5.2 finds no agents at all unless each NUMA node has a cache
        cache: Files = {
            "level": 1,
            "type": "Data",
            "size": "32K",
            "coherency_line_size": 64,
            "ways_of_associativity": 8,
            "physical_line_partition": 1,
            "shared_cpu_map": cpu_mask(siblings),
            "shared_cpu_list": ",".join(map(str, siblings)),
        }
        files |= under("cache/index0", cache)
    return files


def cpu_files(machine: Machine) -> Files:
    files: Files = {"node/online": f"0-{machine.sockets - 1}".removesuffix("-0")}
    cpuinfo = {}
    for socket in range(machine.sockets):
        files[f"node/node{socket}/cpulist"] = cpu_list(machine, socket)
        for thread, cpus in enumerate(machine.cpus(socket)):
            for core, cpu in enumerate(cpus):
                files |= under(f"cpu/cpu{cpu}", core_files(machine, socket, core))
                files[f"node/node{socket}/cpu{cpu}"] = Link(f"sys/devices/system/cpu/cpu{cpu}")
                apic = (socket * machine.cores + core) * machine.threads + thread
                cpuinfo[cpu] = (
                    f"processor\t: {cpu}\nvendor_id\t: AuthenticAMD\n"
                    f"model name\t: {CPU_NAME}\nphysical id\t: {socket}\n"
                    f"core id\t\t: {core}\napicid\t\t: {apic}\n"
                )
    for name in ("online", "possible", "present"):
        files[f"cpu/{name}"] = f"0-{len(cpuinfo) - 1}"
    text = "\n".join(cpuinfo[cpu] for cpu in sorted(cpuinfo))
    return {**under("sys/devices/system", files), "proc/cpuinfo": text}


def drm_files(card: Card) -> Files:
    """A card that can be partitioned has all its nodes in every mode."""
    files: Files = {}
    for die in range(card.product.dies - card.lost_partitions):
        minor = card.render_minor + die
        device = f"sys/devices/platform/amdgpu_xcp_{minor - 129}" if die else pci_path(card)
        for name, number in (f"card{minor - 128}", minor - 128), (f"renderD{minor}", minor):
            files[f"{device}/drm/{name}/dev"] = f"226:{number}"
            files[f"{device}/drm/{name}/device"] = Link(device)
            files[f"sys/class/drm/{name}"] = Link(f"{device}/drm/{name}")
            files[f"dev/dri/{name}"] = bytes([card.product.integrated]) + card.product_name
    return files


def card_files(machine: Machine, card: Card) -> Files:
    device, driver = pci_path(card), machine.driver_of(card)
    own: Files = {
        **gpu_files(card, driver),
        "numa_node": card.numa if machine.sockets > 1 else -1,
        "local_cpulist": cpu_list(machine, card.numa),
    }
    files = bridge_files(card) | {f"sys/bus/pci/devices/{card.address}": Link(device)}
    if driver:
        own["driver"] = Link(f"sys/bus/pci/drivers/{driver}")
        files[f"sys/bus/pci/drivers/{driver}/{card.address}"] = Link(device)
    if driver == "amdgpu":
        hwmon = hwmon_name(card)
        files[f"sys/class/hwmon/{hwmon}"] = Link(f"{device}/hwmon/{hwmon}")
        files |= drm_files(card)
        own |= amdgpu_files(card)
    if card.coredump:
        dump = f"sys/devices/virtual/devcoredump/{card.coredump}"
        own["devcoredump"] = files[f"sys/class/devcoredump/{card.coredump}"] = Link(dump)
        files[f"{dump}/failing_device"] = Link(device)
    changes = {normpath(f"{device}/{name}"): content for name, content in card.files.items()}
    changed = files | under(device, own) | (changes if driver == "amdgpu" else {})
    return {name: content for name, content in changed.items() if content is not None}


def driver_files(machine: Machine) -> Files:
    files: Files = {
        "dev/kfd": b"",
        "sys/class/kfd/kfd": Link("sys/devices/virtual/kfd/kfd"),
        "sys/devices/virtual/kfd/kfd/proc/.keep": b"",
        "sys/module/amdgpu/initstate": "live",
        "sys/module/amdgpu/parameters/bad_page_threshold": machine.bad_page_threshold,
        f"{TOPOLOGY}/system_properties": "platform_oem 0\nplatform_id 0\nplatform_rev 0",
    }
    if machine.driver_version:
        files["sys/module/amdgpu/version"] = machine.driver_version
    return files


def machine_files(machine: Machine) -> Files:
    files = cpu_files(machine) | KERNEL_SETTINGS
    bridge = "sys/devices/pci0000:00/0000:00:00.0"
    files |= under(bridge, {"vendor": "0x1022", "device": "0x1480", "class": "0x060000"})
    files["sys/bus/pci/devices/0000:00:00.0"] = Link(bridge)
    for card in machine.cards:
        files |= card_files(machine, card)
    for nic in machine.nics:
        files |= nic_files(nic, nic.numa if machine.sockets > 1 else -1)
    return files | driver_files(machine) if machine.driver_loaded else files
