"""What the inventory adds to rocminfo, and runtimes that only the stand-in can show."""

from dataclasses import replace
import errno
from itertools import permutations
import json
import socket

import pytest

from harness.health import QUICK
from harness.process import run, wait_until
from sim import amdgpu, machines, sysfs
from sim.hardware import Card, Machine, Nic
from sim.node import built
from sim.standin import StandIn


def subset(actual, expected):
    return {key: actual.get(key) for key in expected}


def leaves(value):
    if isinstance(value, (dict, list)):
        for child in value.values() if isinstance(value, dict) else value:
            yield from leaves(child)
    else:
        yield value


def facts(machine, index, gpu):
    card, product = gpu.card, gpu.card.product
    return {
        "index": index,
        "name": product.gfx,
        "vendor": "AMD",
        "uuid": card.uuid if card.unique_id else None,
        "pci_address": card.address,
        "physical_index": machine.cards.index(card),
        "partition": None if card.mode == "SPX" else gpu.partition,
        "compute_partition_mode": card.mode if product.dies > 1 else None,
        "memory_partition_mode": "NPS1" if product.dies > 1 else None,
        "render_node": gpu.render_node,
        "kfd_node": gpu.node,
        "gpu_id": gpu.gpu_id,
        "local_cpus": sysfs.cpu_list(machine, card.numa),
        "xgmi_hive": str(card.hive_id) if card.hive else None,
        "integrated": product.integrated,
        "vbios": f"113-SIM{product.device_id:04X}-001",
        "serial_number": f"SIM{card.unique_id % 10**9:09}" if product.is_instinct else None,
        "part_number": f"102-SIM{product.device_id:04X}-00" if product.is_instinct else None,
        "firmware": [{"name": n, "version": f"0x{v:08x}"} for n, v in amdgpu.FIRMWARE.items()],
        "virtual_function": False,
        "nearest_nics": None,
        "compute_units": gpu.compute_units,
        "wavefront_size": product.wavefront_size,
        "vram_bytes": gpu.vram_bytes,
        "vram_gib": round(gpu.vram_bytes / 2**30),
        "lds_bytes": 65536,
        "ucode_version": 92,
        "sdma_ucode_version": 9,
        "xccs": gpu.share(product.dies),
    } | ({"numa_node": card.numa} if machine.sockets > 1 else {})


@pytest.mark.parametrize("machine", ["mi210-x8", "mi300x-spx", "mi300x-cpx", "mixed", "apu"])
def test_gpus_are_the_machines_whether_or_not_the_runtime_knows_them(served, machine, runtime):
    daemon = served(machine, runtime)
    inventory = daemon.call("query")
    assert len(inventory["gpus"]) == len(daemon.node.gpus)
    for index, (listed, gpu) in enumerate(zip(inventory["gpus"], daemon.node.gpus)):
        expected = facts(daemon.node.machine, index, gpu)
        assert subset(listed, expected) == expected
    values = list(leaves(inventory))
    assert not {None, "", -1, "N/A", "GPU-XX", "CPU-XX"} & set(values)
    assert max(value for value in values if isinstance(value, int)) <= 2**53


def test_node_and_runtime(served, runtime):
    inventory = served("mi210-x8", runtime).call("query")
    assert (inventory["schema"], inventory["hostname"]) == (1, socket.gethostname())
    assert inventory["driver"]["version"] == "6.8.5"
    assert inventory["problems"] == [] and "filtered" not in inventory
    assert len(inventory["cpus"]) == 2 and inventory["other_agents"] == []
    described = inventory["runtime"]
    assert described["description"] == "HSA Runtime 1.1" and not described["generic_targets"]
    assert 5 in described["code_object_versions"]
    assert ("gfx942" in described["processors"]) == (runtime == "6.3.3")
    assert inventory["gpus"][0]["isas"][0]["grid_max_size"] == str(2**64 - 1)


@pytest.mark.parametrize("machine", ["mi210-x8", "gfx90a-cpx", "mixed"])
def test_links(served, machine):
    daemon = served(machine)
    links = daemon.call("topology")["links"]
    types = {kind["symbol"]: kind["type"] for kind in links["kinds"]}
    for (i, a), (j, b) in permutations(enumerate(daemon.node.gpus), 2):
        same_hive = a.card.hive and a.card.hive == b.card.hive
        assert types[links["matrix"][i][j]] == ("xgmi" if same_hive else "pcie")


def test_cards_that_differ_only_in_pci_domain(lab, runtime):
    cards = [Card(machines.MI210, f"{domain}:01:00.0") for domain in ("0002", "0000", "0001")]
    cards[1].name = b"Second"
    gpus = lab.start(lab.boot(Machine(cards), runtime)).call("query")["gpus"]
    assert [(gpu["pci_address"], gpu["product_name"]) for gpu in gpus] == [
        (card.address, card.product_name.decode()) for card in cards
    ]


def test_daemons_own_environment_does_not_distort_the_node(lab, served, runtime):
    daemon = lab.start(
        lab.boot("mi210-x8", runtime),
        ROCR_VISIBLE_DEVICES="1",
        HSA_XNACK="1",
        HSA_OVERRIDE_GFX_VERSION="10.3.0",
        HSA_MAX_QUEUES="4",
    )
    assert daemon.call("query")["gpus"] == served("mi210-x8", runtime).call("query")["gpus"]


def test_probe_alone_prints_the_same(served):
    daemon = served("mixed")
    probed = json.loads(run(built("gpuinfod"), "--probe", env=daemon.env()).stdout)
    inventory = daemon.call("query")
    same = ["runtime", "gpus", "cpus", "links"]
    assert subset(probed, same) == subset(inventory, same)
    same = ["code", "severity", "message", "gpus"]
    assert [subset(p, same) for p in probed["problems"]] == [
        subset(p, same) for p in inventory["problems"]
    ]


def with_standin(lab, hardware, **script):
    return lab.start(lab.boot(hardware, standin=StandIn(**script)))


@pytest.mark.parametrize("minor_version", [15, 18])
def test_generic_isa(lab, minor_version):
    daemon = with_standin(lab, "mi300x-spx", minor_version=minor_version)
    inventory = daemon.call("query")
    assert [(isa["name"], isa["generic"]) for isa in inventory["gpus"][7]["isas"]] == [
        ("amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-", False),
        ("amdgcn-amd-amdhsa--gfx9-4-generic:sramecc+:xnack-", True),
    ]
    assert inventory["runtime"]["description"] == f"HSA Runtime 1.{minor_version}"
    assert inventory["runtime"]["generic_targets"] and inventory["problems"] == []
    assert 6 in inventory["runtime"]["code_object_versions"]
    assert daemon.cli("arch").stdout == "gfx942\n" * 8


def test_isa_attributes_are_not_mixed_up(lab):
    values = {
        "PROFILES": (True, True),
        "MACHINE_MODELS": (True, False),
        "DEFAULT_FLOAT_ROUNDING_MODES": (False, True, True),
        "BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES": (False, True, False),
        "FAST_F16_OPERATION": False,
        "WORKGROUP_MAX_DIM": (1, 2, 3),
        "WORKGROUP_MAX_SIZE": 4,
        "GRID_MAX_DIM": (5, 6, 7),
        "GRID_MAX_SIZE": 8,
        "FBARRIER_MAX_SIZE": 9,
    }
    [gpu] = with_standin(lab, "mi210", isa_values=values).call("query")["gpus"]
    assert gpu["isas"] == [
        {
            "name": "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-",
            "generic": False,
            "profiles": ["base", "full"],
            "machine_models": ["small"],
            "default_rounding_modes": ["zero", "near"],
            "base_profile_rounding_modes": ["zero"],
            "fast_f16": False,
            "workgroup_max_dim": [1, 2, 3],
            "workgroup_max_size": 4,
            "grid_max_dim": [5, 6, 7],
            "grid_max_size": "8",
            "fbarrier_max_size": 9,
        }
    ]


def test_npu_is_listed_apart(lab):
    daemon = with_standin(lab, "apu", npu=True)
    inventory = daemon.call("query")
    assert [(a["name"], a["device_type"]) for a in inventory["other_agents"]] == [("aie2", "dsp")]
    assert (len(inventory["gpus"]), len(inventory["cpus"]), inventory["problems"]) == (1, 1, [])
    shown = daemon.cli("query", "--long").stdout
    assert "aie2" in shown and sysfs.CPU_NAME in shown


def test_wsl2_has_gpus_without_kfd(lab):
    daemon = with_standin(lab, "no-gpu", machine=machines.machine("gfx1100"))
    inventory = daemon.call("query")
    expected = {"usable": True, "name": "gfx1100", "vram_gib": 16, "render_node": None}
    assert [subset(gpu, expected) for gpu in inventory["gpus"]] == [expected]
    assert inventory["problems"] == []
    assert daemon.cli("arch").stdout == "gfx1100\n"


def test_old_spelling_of_features(lab):
    daemon = with_standin(lab, "gfx902", old_spelling=True)
    assert daemon.cli("arch", "--features").stdout == "gfx902:xnack+\n"


def test_runtime_that_chatters_on_stdout(lab):
    inventory = with_standin(lab, "mi210", noise='{"gpus":[]}\nwarning: é\n').call("query")
    assert inventory["gpus"][0]["usable"] and inventory["problems"] == []


def test_name_that_fills_its_buffer(lab):
    daemon = with_standin(lab, "mi210", gpu_values={0: {"PRODUCT_NAME": b"x" * 64}})
    assert daemon.call("query")["gpus"][0]["product_name"] == "x" * 64


@pytest.mark.parametrize("own_name", ["AMD Instinct MI210 OAM", None])
def test_libdrms_catch_all_is_no_product_name(lab, runtime, own_name):
    node = lab.boot("mi210", runtime)
    node.set_product_name(0, b"AMD Radeon Graphics")
    node.set_sensor(0, "product_name", own_name)
    assert "AMD Radeon Graphics" in run("rocminfo", env=node.env()).stdout
    assert lab.start(node).call("query")["gpus"][0].get("product_name") == own_name


def test_firmware_that_is_not_loaded_is_left_out(lab):
    node = lab.boot("mi210")
    node.set_sensor(0, "fw_version/vce_fw_version", "0x00000000")
    node.set_sensor(0, "fw_version/ta_ras_fw_version", "0x1b00013d")
    daemon = lab.start(node)
    firmware = daemon.call("query")["gpus"][0]["firmware"]
    assert [entry["name"] for entry in firmware] == [*amdgpu.FIRMWARE, "ta_ras"]
    assert daemon.call("query", where=["firmware.version=0x1b00013d"])["gpus"]
    assert not daemon.call("query", where=["firmware.name=vce"])["gpus"]


def test_virtual_function_in_a_guest_and_on_its_host(lab):
    guest = replace(machines.MI210, device_id=0x7410)
    cards = machines.cards(guest, "03") + machines.cards(machines.MI210, "04 05")
    cards[1].files["physfn/vendor"] = b"0x1002\n"
    gpus = lab.start(lab.boot(Machine(cards))).call("query")["gpus"]
    assert [gpu["virtual_function"] for gpu in gpus] == [True, True, False]


def test_nearest_nics_share_a_bridge_or_else_a_numa_node(lab):
    cards = machines.cards(machines.MI210, "03 04") + machines.cards(machines.MI210, "83", numa=1)
    nics = [Nic("mlx5_10", "0000:11:00.0"), Nic("mlx5_2", "0000:12:00.0", beside=cards[0])]
    daemon = lab.start(lab.boot(Machine(cards, sockets=2, nics=nics)))
    nearest = [gpu.get("nearest_nics") for gpu in daemon.call("query")["gpus"]]
    assert nearest == [["mlx5_2"], ["mlx5_2", "mlx5_10"], None]
    assert len(daemon.call("query", where=["nearest_nics=mlx5_10"])["gpus"]) == 1


def test_nic_whose_driver_loads_late(lab):
    daemon = lab.start("mi210", *QUICK)
    assert "nearest_nics" not in daemon.call("query")["gpus"][0]
    daemon.node.machine.nics.append(Nic("mlx5_0", "0000:11:00.0"))
    daemon.node.sync()
    wait_until(lambda: daemon.call("query", where=["nearest_nics=mlx5_0"])["gpus"])


@pytest.mark.parametrize(
    "file, key, action",
    [
        ("current_compute_partition", "compute_partition_mode", "block"),
        ("current_compute_partition", "compute_partition_mode", errno.EPERM),
        ("fw_version/*", "firmware", errno.EIO),
        ("serial_number", "serial_number", errno.EINVAL),
    ],
)
def test_file_that_fails_at_first_is_read_again(lab, file, key, action):
    node = lab.boot("gfx90a-spx")
    fault = node.sensor_fault(0, file, action)
    node.inject(fault)
    daemon = lab.start(node, *QUICK)
    assert [key in gpu for gpu in daemon.call("query")["gpus"]] == [False] + [True] * 7
    node.withdraw(fault)
    wait_until(lambda: {key, "vbios", "numa_node"} <= daemon.call("query")["gpus"][0].keys())


def test_wait_for_a_stuck_card_does_not_follow_the_time_of_day(lab):
    node = lab.boot("mi210-x8")
    node.set_clock_ahead(86400)
    node.inject(node.sensor_fault(2, "vbios_version"))
    gpus = lab.start(node).call("query")["gpus"]
    assert len(gpus) == 8 and "vbios" not in gpus[2]
