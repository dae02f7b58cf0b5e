"""What the metrics say of a node's health, readings and jobs."""

import json

import pytest

from harness.exporter import Exporter, Samples
from harness.health import QUICK, becomes, start_healthy
from harness.process import cli, wait_until

FIRST_CARD = "0000:03:00.0"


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
