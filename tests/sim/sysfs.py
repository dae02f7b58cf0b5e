"""A machine's files other than KFD's nodes: CPUs, PCI devices, sensors, device nodes."""

from typing import Iterable

from .files import Files, Link, under
from .hardware import MIB, Card, Machine
from .kfd import TOPOLOGY

CPU_NAME = "Simulated CPU"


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


def pci_path(card: Card) -> str:
    return f"sys/devices/pci{card.address[:-8]}:00/{card.address}"


def hwmon_name(card: Card) -> str:
    return f"hwmon{card.render_minor - 128}"


def pci_files(machine: Machine, card: Card) -> Files:
    """What the PCI core shows, whatever the driver."""
    product, driver = card.product, machine.driver_of(card)
    instinct_class = 0x120000 if product.dies > 1 else 0x038000
    return {
        "vendor": "0x1002",
        "device": f"0x{product.device_id:04x}",
        "class": f"0x{instinct_class if product.is_instinct else 0x030000:06x}",
        "numa_node": card.numa if machine.sockets > 1 else -1,
        "local_cpulist": cpu_list(machine, card.numa),
        "current_link_speed": "16.0 GT/s PCIe",
        "current_link_width": 16,
        "max_link_speed": "16.0 GT/s PCIe",
        "max_link_width": 16,
        "power/runtime_status": "active",
        "power_state": "D0",
        "uevent": (f"DRIVER={driver}\n" if driver else "")
        + f"PCI_ID=1002:{product.device_id:04X}\nPCI_SLOT_NAME={card.address}",
    }


def sensor_files(card: Card) -> Files:
    """Each card's readings differ, so that a test notices a mix-up."""
    own = (card.render_minor - 128) // card.product.dies % 32
    # MI300 has no edge sensor, and reports present instead of average power.
    mi300 = card.product.dies > 1
    labels = {1: "edge"} if card.product.integrated else {1: "edge", 2: "junction", 3: "mem"}
    files: Files = {
        "name": "amdgpu",
        "device": Link(pci_path(card)),
        "freq1_label": "sclk",
        "freq1_input": (800 + own) * 1000000,
        "in0_label": "vddgfx",
        "in0_input": 775 + own,
        "power1_label": "PPT",
        "power1_input" if mi300 else "power1_average": (40 + own) * 1000000,
    }
    for number, label in labels.items():
        if not (mi300 and label == "edge"):
            files[f"temp{number}_label"] = label
            files[f"temp{number}_input"] = (40 + 3 * number + own) * 1000
            files[f"temp{number}_crit"] = 100000
    if not card.product.integrated:
        files["freq2_label"] = "mclk"
        files["freq2_input"] = 1600000000
        files["power1_cap"] = card.product.power_cap_watts * 1000000
    return files


def amdgpu_files(card: Card) -> Files:
    """What amdgpu adds to the PCI device."""
    product, own = card.product, card.render_minor - 128
    # An APU's VRAM is a small carve-out; its KFD bank is shared system memory.
    vram = (512 if product.integrated else product.vram_mib) * MIB
    files: Files = {
        "vbios_version": f"113-SIM{product.device_id:04X}-001",
        "gpu_busy_percent": (3 + own) % 100,
        "mem_info_vram_total": vram,
        "mem_info_vram_used": (10 + own) * MIB,
        "mem_info_vis_vram_total": vram,
        "mem_info_vis_vram_used": (10 + own) * MIB,
        "mem_info_gtt_total": 16384 * MIB,
        "mem_info_gtt_used": 12 * MIB,
        **under(f"hwmon/{hwmon_name(card)}", sensor_files(card)),
    }
    if not product.integrated:
        files |= {"mem_busy_percent": 1, "mem_info_vram_vendor": "samsung"}
    if card.unique_id:
        files["unique_id"] = f"{card.unique_id:016x}"
    if product.is_instinct:
        files["product_name"] = card.product_name + b"\n"
        files["ras/umc_err_count"] = "ue: 0\nce: 0\nde: 0"
        files["ras/gfx_err_count"] = files["ras/sdma_err_count"] = "ue: 0\nce: 0"
    if product.dies > 1:
        files["available_compute_partition"] = "SPX, DPX, QPX, CPX"
        files["current_compute_partition"] = card.mode
        files["current_memory_partition"] = card.memory_mode
    return files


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
    own = pci_files(machine, card)
    files: Files = {f"sys/bus/pci/devices/{card.address}": Link(device)}
    if driver:
        own["driver"] = Link(f"sys/bus/pci/drivers/{driver}")
        files[f"sys/bus/pci/drivers/{driver}/{card.address}"] = Link(device)
    if driver == "amdgpu":
        hwmon = hwmon_name(card)
        files[f"sys/class/hwmon/{hwmon}"] = Link(f"{device}/hwmon/{hwmon}")
        files |= drm_files(card)
        changed = own | amdgpu_files(card) | card.files
        own = {name: content for name, content in changed.items() if content is not None}
    return files | under(device, own)


def driver_files(machine: Machine) -> Files:
    files: Files = {
        "dev/kfd": b"",
        "sys/class/kfd/kfd": Link("sys/devices/virtual/kfd/kfd"),
        "sys/module/amdgpu/initstate": "live",
        f"{TOPOLOGY}/system_properties": "platform_oem 0\nplatform_id 0\nplatform_rev 0",
    }
    if machine.driver_version:
        files["sys/module/amdgpu/version"] = machine.driver_version
    return files


def machine_files(machine: Machine) -> Files:
    files = cpu_files(machine)
    bridge = "sys/devices/pci0000:00/0000:00:00.0"
    files |= under(bridge, {"vendor": "0x1022", "device": "0x1480", "class": "0x060000"})
    files["sys/bus/pci/devices/0000:00:00.0"] = Link(bridge)
    for card in machine.cards:
        files |= card_files(machine, card)
    return files | driver_files(machine) if machine.driver_loaded else files
