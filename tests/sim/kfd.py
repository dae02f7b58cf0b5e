"""KFD's topology nodes, in the format of Linux 6.12's kfd_topology.c."""

from .files import Files, under
from .hardware import Gpu, Machine

TOPOLOGY = "sys/devices/virtual/kfd/kfd/topology"
CAPABILITIES = 0x2877A280
CAPABILITY_SRAMECC = 0x04000000
FIRST_SIMD_ID = 0x80001000
LINK_QPI, LINK_PCIE, LINK_XGMI = 1, 2, 11
GPU_ONLY_PROPERTIES = """simd_count simd_id_base max_waves_per_simd lds_size_in_kb
    gds_size_in_kb num_gws wave_front_size array_count simd_arrays_per_engine
    cu_per_simd_array simd_per_cu max_slots_scratch_cu gfx_target_version vendor_id
    device_id location_id domain drm_render_minor hive_id num_sdma_engines
    num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues""".split()

Properties = dict[str, int]
Lists = dict[str, list[Properties]]  # by folder: mem_banks, caches, io_links, p2p_links


def link(kind: int, source: int, target: int, weight: int, mb_s: int = 0) -> Properties:
    return {
        "type": kind,
        "version_major": 0,
        "version_minor": 0,
        "node_from": source,
        "node_to": target,
        "weight": weight,
        "min_latency": 0,
        "max_latency": 0,
        "min_bandwidth": mb_s,
        "max_bandwidth": mb_s,
        "recommended_transfer_size": 0,
        "flags": 1,
    }


def host_link(socket: int, gpu: Gpu, source: int, target: int) -> tuple[str, Properties]:
    if socket == gpu.card.numa:
        return "io_links", link(LINK_PCIE, source, target, 20, 32000)
    return "p2p_links", link(LINK_PCIE, source, target, 52)


def peer_link(gpu: Gpu, peer: Gpu) -> tuple[str, Properties]:
    if gpu.card is peer.card:
        return "io_links", link(LINK_XGMI, gpu.node, peer.node, 13, 819200)
    if gpu.card.hive and gpu.card.hive == peer.card.hive:
        return "io_links", link(LINK_XGMI, gpu.node, peer.node, 15, 50000)
    weight = 40 if gpu.card.numa == peer.card.numa else 72
    return "p2p_links", link(LINK_PCIE, gpu.node, peer.node, weight)


def bank(heap_type: int, size: int) -> Properties:
    return dict(heap_type=heap_type, size_in_bytes=size, flags=0, width=4096, mem_clk_max=1600)


def cache(level: int, size_kib: int) -> Properties:
    return dict(
        processor_id_low=FIRST_SIMD_ID, level=level, size=size_kib, cache_line_size=64, type=9
    )


def gpu_properties(gpu: Gpu) -> Properties:
    product = gpu.card.product
    major, minor, stepping = product.version
    rdna = major >= 10
    arrays = gpu.share(product.shader_engines) * (2 if rdna else 1)
    return {
        "simd_count": gpu.compute_units * (2 if rdna else 4),
        "simd_id_base": FIRST_SIMD_ID,
        "max_waves_per_simd": 16 if rdna else 8,
        "lds_size_in_kb": 64,
        "num_gws": 64,
        "wave_front_size": product.wavefront_size,
        "array_count": arrays,
        "simd_arrays_per_engine": 2 if rdna else 1,
        "cu_per_simd_array": -(-gpu.compute_units // arrays),
        "simd_per_cu": 2 if rdna else 4,
        "max_slots_scratch_cu": 32,
        "gfx_target_version": major * 10000 + minor * 100 + stepping,
        "vendor_id": 0x1002,
        "device_id": product.device_id,
        "location_id": gpu.location_id,
        "domain": gpu.domain,
        "drm_render_minor": gpu.render_minor,
        "hive_id": gpu.card.hive_id,
        "num_sdma_engines": 2,
        "num_sdma_xgmi_engines": 3 if gpu.card.hive else 0,
        "num_sdma_queues_per_engine": 8,
        "num_cp_queues": 24,
        "max_engine_clk_fcompute": product.clock_mhz,
        "local_mem_size": 0,
        "fw_version": 92,
        "capability": CAPABILITIES | (CAPABILITY_SRAMECC if product.sramecc else 0),
        "debug_prop": 470,
        "sdma_fw_version": 9,
        "unique_id": gpu.card.unique_id,
        "num_xcc": gpu.share(product.dies),
    }


def properties_text(properties: Properties) -> str:
    return "\n".join(f"{key} {value}" for key, value in properties.items())


def node_files(
    gpu_id: int, own: Properties, lists: Lists, links: list[tuple[str, Properties]]
) -> Files:
    lists = {"caches": [], "io_links": [], "p2p_links": [], **lists}
    for folder, properties in links:
        lists[folder].append(properties)
    summary = {
        "cpu_cores_count": 0,
        **{f"{folder}_count": len(entries) for folder, entries in lists.items()},
        "cpu_core_id_base": 0,
        **dict.fromkeys(GPU_ONLY_PROPERTIES, 0),
        **own,
        "max_engine_clk_ccompute": 2450,
    }
    files: Files = {
        "gpu_id": gpu_id,
        "name": "ip discovery" if gpu_id else "",
        "properties": properties_text(summary),
    }
    for folder, entries in lists.items():
        for number, entry in enumerate(entries):
            files[f"{folder}/{number}/properties"] = properties_text(entry)
    return files


def cpu_node(machine: Machine, socket: int, gpus: list[Gpu]) -> Files:
    count = machine.cores * machine.threads
    others = (other for other in range(machine.sockets) if other != socket)
    links = [("io_links", link(LINK_QPI, socket, other, 32)) for other in others]
    links += [host_link(socket, gpu, socket, gpu.node) for gpu in gpus]
    own = {"cpu_cores_count": count, "cpu_core_id_base": socket * count}
    return node_files(0, own, {"mem_banks": [bank(0, 256 << 30)]}, links)


def gpu_node(machine: Machine, gpu: Gpu, gpus: list[Gpu]) -> Files:
    links = [host_link(s, gpu, gpu.node, s) for s in range(machine.sockets)]
    links += [peer_link(gpu, peer) for peer in gpus if peer is not gpu]
    lists = {"mem_banks": [bank(1, gpu.vram_bytes)], "caches": [cache(1, 16), cache(2, 8192)]}
    return node_files(gpu.gpu_id, gpu_properties(gpu), lists, links)


def nodes(machine: Machine) -> Files:
    """The content of topology/nodes."""
    gpus = machine.gpus()
    files: Files = {}
    for socket in range(machine.sockets):
        files |= under(str(socket), cpu_node(machine, socket, gpus))
    for gpu in gpus:
        files |= under(str(gpu.node), gpu_node(machine, gpu, gpus))
    return files
