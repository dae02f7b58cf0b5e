"""What the metrics say of a node's health, readings and jobs."""

import json
import re

import pytest

from harness.exporter import Exporter, Samples
from harness.health import QUICK, becomes, start_healthy
from harness.lab import Lab
from harness.limits import USERS, needs_root
from harness.process import SOURCE, cli, wait_until
from sim.hardware import Nic
from sim.machines import RX_9070
from sim.node import Fault
from sim.processes import GIB, KFD_PROC, Processes, slurm, unit

FIRST_CARD = "0000:03:00.0"
OAM, RADEON = "0000:05:00.0", "0000:44:00.0"
TABLES = (SOURCE / "client/common/metrics/families.c").read_text()


@pytest.fixture(scope="module")
def eventful():
    """A scrape of a node that has something to say for every metric."""
    with Lab() as lab:
        node = lab.boot("gfx90a-spx")
        node.repartition(0, "QPX")
        node.machine.nics.append(Nic("mlx5_0", "0000:06:00.0", beside=node.machine.cards[0]))
        node.machine.bad_page_threshold = 10
        node.add_card(RX_9070, RADEON)
        node.set_sensor(0, "hwmon/power1_cap_default", 760_000_000)
        node.set_sensor(0, "hwmon/temp2_crit", 110_000)
        node.set_sensor(0, "ras/gfx_err_count", "")
        node.set_ras_events(0, fatal=1, created=2)
        node.set_bad_pages(0, "RRRPPF")
        node.set_coredump(0, "devcd1")
        for kind, count in ("correctable", 50), ("nonfatal", 4), ("fatal", 3):
            node.set_aer(0, kind, count)
        node.set_sensor(0, "pcie_replay_count", 9)
        node.set_metrics(0, pcie_replay_count_acc=9, pcie_l0_to_recov_count_acc=7)
        node.set_metrics(0, xgmi_link_status=[None, 1, 0, 1, 1, 1, 1, 1])
        Processes(node).start({1: GIB}, slurm(42))
        exporter = Exporter(lab, lab.start(node, *QUICK))
        exporter.scrape()
        node.advance_metrics(0, seconds=4, watts=300, power=0.75)
        wait_until(lambda: exporter.scrape().values("gpuinfo_gpu_job_info"))
        return exporter.scrape()


def test_manual_lists_the_metrics(eventful):
    manual = set(re.findall(r"gpuinfo_\w+", (SOURCE / "man/gpuinfo-exporter.8").read_text()))
    in_tables = re.findall(r'(?:^\t|FAMILIES\()\{ "(\w+)"', TABLES, re.M)
    assert manual == {row[0] for row in eventful.rows} == {f"gpuinfo_{name}" for name in in_tables}


def test_each_reading_has_a_metric():
    fields = json.loads(cli("fields", "status", "--json").stdout)["fields"]
    keys = {field["field"].rpartition(".")[2] for field in fields}
    assert keys - set(re.findall(r'["=](\w+)"', TABLES)) == {"partitions", "age_ms"}


def test_readings_and_firmware(eventful):
    for name, labels, values in [
        ("power_cap_default_watts", {}, [760]),
        ("energy_joules_total", {}, [1000 + 4 * 300]),
        ("temperature_critical_celsius", {"sensor": "junction"}, [110]),
        ("throttled", {"reason": "power"}, [1]),
        ("throttled", {"reason": "thermal"}, [0]),
        ("throttled_ratio", {"reason": "power"}, [0.75]),
        ("throttled_seconds_total", {"reason": "power"}, [3]),
        ("pcie_replays_total", {}, [9]),
        ("pcie_recoveries_total", {}, [7]),
        ("pcie_max_lanes", {}, [16]),
        ("aer_correctable_errors_total", {}, [50]),
        ("aer_nonfatal_errors_total", {}, [4]),
        ("aer_fatal_errors_total", {}, [3]),
        ("ras_fatal_events_total", {}, [1]),
        ("ras_poison_events_total", {}, [2]),
        ("ras_unreadable_info", {"file": "gfx_err_count"}, [1]),
        ("bad_pages", {}, [6]),
        ("bad_pages_pending", {}, [2]),
        ("bad_pages_failed", {}, [1]),
        ("bad_pages_limit", {}, [10]),
        ("xgmi_link_up", {}, [1, 0, 1, 1, 1, 1, 1]),
        ("xgmi_read_bytes_total", {"port": "3"}, [3000 * 1024]),
        ("xgmi_written_bytes_total", {"port": "3"}, [6000 * 1024]),
        ("partition_busy_ratio", {"partition": "3"}, [pytest.approx(0.095, abs=0.0051)]),
        ("coredump_info", {"coredump": "devcd1"}, [1]),
        ("nearest_nic_info", {"nic": "mlx5_0"}, [1]),
        ("firmware_info", {"firmware": "smc", "version": "0x00443f00"}, [1]),
        ("virtual_function", {}, [0]),
    ]:
        assert eventful.values(f"gpuinfo_gpu_{name}", pci_address=OAM, **labels) == values, name
    assert eventful.labels("gpuinfo_gpu_fan_rpm") == [{"pci_address": RADEON}]


def test_which_job_holds_which_gpu(lab):
    node = lab.boot("mi210-x8")
    processes = Processes(node)
    pids = [processes.start({2: GIB, 3: GIB}, slurm(42), name="train") for _ in range(2)]
    processes.start({2: 3 * GIB}, unit("ollama.service"))
    exporter = Exporter(lab, lab.start(node, *QUICK))
    samples = exporter.scrape()
    assert samples.values("gpuinfo_gpu_processes") == [0, 0, 3, 2, 0, 0, 0, 0]
    gpu = {"index": "2", "pci_address": FIRST_CARD}
    assert samples.select("gpuinfo_gpu_job_vram_bytes", index="2") == [
        (gpu | {"job_kind": "slurm", "job_id": "42"}, 2 * GIB),
        (gpu | {"job_kind": "systemd", "job_id": "ollama.service"}, 3 * GIB),
    ]
    assert [job["index"] for job in samples.labels("gpuinfo_gpu_job_info", job_id="42")] == list(
        "23"
    )
    label_values = {value for _, labels, _ in samples.rows for value in labels.values()}
    assert not label_values & {"train", "root", *map(str, pids)}
    for pid in pids:
        processes.end(pid)
    wait_until(lambda: not exporter.scrape().values("gpuinfo_gpu_job_info", job_id="42"))


def test_hung_reads_of_the_processes_cost_only_their_metrics(lab):
    node = lab.boot("mi210")
    pid = Processes(node).start({0: GIB}, slurm(42))
    exporter = Exporter(lab, lab.start(node, *QUICK))
    assert exporter.scrape().values("gpuinfo_gpu_processes") == [1]
    node.inject(Fault("read", "block", f"/{KFD_PROC}/{pid}/vram_*"))
    wait_until(lambda: not exporter.scrape().values("gpuinfo_gpu_processes"))
    assert exporter.scrape().values("gpuinfo_gpu_power_watts") == [40]
    assert "no answer" not in exporter.log()


@needs_root
def test_private_jobs_are_only_counted(lab):
    node = lab.boot("mi210")
    processes = Processes(node)
    processes.start({0: GIB}, slurm(42), uid=USERS[1])
    processes.mount_proc("rw,hidepid=invisible")
    daemon = lab.start(node)
    samples = Exporter(lab, daemon, launcher=f"setpriv --reuid={USERS[0]}").scrape()
    assert samples.values("gpuinfo_gpu_processes") == [1]
    assert samples.values("gpuinfo_gpu_job_info") == []
    assert Exporter(lab, daemon).scrape().values("gpuinfo_gpu_job_info") == [1]


def test_damage_is_a_problem_until_it_is_cleared(lab):
    daemon = start_healthy(lab, "mi210")
    exporter = Exporter(lab, daemon)
    daemon.node.set_sensor(0, "ras/umc_err_count", "ue: 1\nce: 0")
    becomes(daemon, 1, "error ecc_errors_rose")
    samples = exporter.scrape()
    assert samples.labels("gpuinfo_problem") == [
        {"code": "ecc_errors_rose", "severity": "error", "pci_address": FIRST_CARD}
    ]
    assert samples.values("gpuinfo_healthy") == [0]
    daemon.cli("clear")
    samples = exporter.scrape()
    assert (samples.values("gpuinfo_healthy"), samples.labels("gpuinfo_problem")) == ([1], [])
    assert samples.values("gpuinfo_gpu_ecc_uncorrectable_errors_total", block="umc") == [1]


def test_host_with_no_rocm(lab):
    daemon = lab.start("mi210-x8", HSA_RUNTIME_LIB="/no/such/library.so")
    printed = Samples(daemon.cli("export", "prometheus").stdout)
    for samples in Exporter(lab, daemon).scrape(), printed:
        assert samples.values("gpuinfo_up") == samples.values("gpuinfo_healthy") == [1]
        assert samples.labels("gpuinfo_problem") == [
            {"code": "runtime_not_found", "severity": "warning"}
        ]
        assert samples.values("gpuinfo_gpu_info", name="gfx90a") == [1] * 8
        assert samples.values("gpuinfo_gpu_usable") == [1] * 8
        assert samples.values("gpuinfo_gpu_compute_units") == [104] * 8
        assert samples.values("gpuinfo_gpu_power_watts") == list(range(40, 48))
        assert samples.values("gpuinfo_runtime_info") == []


def test_reloading_the_driver_loses_no_gpu(lab):
    daemon = lab.start("mi210-x8", *QUICK, "--settle", "600")
    exporter = Exporter(lab, daemon)
    daemon.node.unload_driver()
    wait_until(lambda: exporter.scrape().values("gpuinfo_problem", code="probe_pending"))
    assert exporter.scrape().values("gpuinfo_problem", severity="error") == []


def test_no_verdict_while_a_probe_is_due(lab):
    daemon = lab.start("gfx90a-spx", *QUICK, "--settle", "600")
    exporter = Exporter(lab, daemon)
    assert exporter.scrape().values("gpuinfo_healthy") == [1]
    daemon.node.repartition(0, "CPX")
    wait_until(lambda: exporter.scrape().values("gpuinfo_problem", code="probe_pending"))
    samples = exporter.scrape()
    assert (samples.values("gpuinfo_up"), samples.values("gpuinfo_healthy")) == ([1], [])


@pytest.mark.parametrize("verdict", [{}, {"healthy": 1}, {"healthy": "1"}, {"healthy": None}])
def test_saved_inventory_without_a_verdict_is_not_healthy(served, verdict):
    inventory = served("mi210").call("query")
    assert inventory.pop("healthy") is True
    text = json.dumps(inventory | verdict)
    result = cli("export", "prometheus", "--from", "-", input=text, status=None)
    samples = Samples(result.stdout)
    assert samples.values("gpuinfo_healthy") == []
    assert samples.values("gpuinfo_gpu_info") if result.returncode == 0 else verdict
