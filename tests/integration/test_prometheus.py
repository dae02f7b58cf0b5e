"""The exporter, the alerts and the dashboard with the real Prometheus and node_exporter."""

import json
import re
from urllib.parse import quote

import pytest

from harness.exporter import Exporter, Samples, WebServer, node_exporter
from harness.health import QUICK
from harness.lab import RUNTIMES
from harness.process import SOURCE, run, wait_until
from sim.machines import MACHINES, RX_9070
from sim.processes import GIB, Processes, slurm
from sim.standin import StandIn

LARGEST = "mi210-x256"
CONTRIB = SOURCE / "contrib/prometheus"
NAMES = [
    b'a"b\\',
    b"line\nbreak\r\t",
    b"\xff\xc3(\xed\xa0\x80",
    b'x"} 1\n# TYPE a',
    b"\\n\x1b",
    b"",
]


def assert_promtool_is_silent(text):
    result = run("promtool", "check", "metrics", input=text)
    assert result.stdout + result.stderr == ""


class Prometheus(WebServer):
    def __init__(self, lab, *exporters):
        folder = lab.folder()
        targets = [f"{exporter.host}:{exporter.port}" for exporter in exporters]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(CONTRIB / "alerts.yml")],
            "scrape_configs": [{"job_name": "gpuinfo", "static_configs": [{"targets": targets}]}],
        }
        (folder / "config.yml").write_text(json.dumps(config))
        argv = [
            "prometheus",
            f"--config.file={folder}/config.yml",
            f"--storage.tsdb.path={folder}/data",
            "--web.listen-address=127.0.0.1:0",
        ]
        super().__init__(lab, argv, r'"Listening on" address=(\S+):(\d+)\n')
        wait_until(lambda: "Server is ready" in self.log())

    def query(self, expression):
        reply = json.loads(self.get(f"/api/v1/query?query={quote(expression)}"))
        assert reply["status"] == "success", (expression, reply)
        return reply["data"]["result"]


def test_alert_rules():
    run("promtool", "check", "rules", CONTRIB / "alerts.yml")
    run("promtool", "test", "rules", CONTRIB / "alerts-test.yml")
    alerts = set(re.findall(r"alert: (\w+)", (CONTRIB / "alerts.yml").read_text()))
    assert alerts == set(re.findall(r"alertname: (\w+)", (CONTRIB / "alerts-test.yml").read_text()))
    assert alerts == set(re.findall(r"`(Gpu\w+)`", (SOURCE / "docs/prometheus.md").read_text()))


@pytest.mark.parametrize(
    "machine, runtime",
    [(m, runtime) for m in MACHINES for runtime in (["system"] if m == LARGEST else RUNTIMES)],
)
def test_promtool_on_each_machine(lab, machine, runtime):
    node = lab.boot(machine, runtime, StandIn() if machine == LARGEST else None)
    text = Exporter(lab, lab.start(node)).get()
    assert len(Samples(text).values("gpuinfo_gpu_info")) == len(node.gpus)
    assert_promtool_is_silent(text)


def test_promtool_with_the_daemon_down(lab):
    assert_promtool_is_silent(Exporter(lab, lab.folder() / "absent").get())


def test_promtool_with_hostile_names(lab, runtime):
    node = lab.boot("mi300x-spx", runtime)
    for card, name in enumerate(NAMES):
        node.set_product_name(card, name)
        node.set_sensor(card, "hwmon/temp2_label", name.decode("latin-1"))
    text = Exporter(lab, lab.start(node)).get()
    assert Samples(text).values("gpuinfo_gpu_info", product_name='a"b\\') == [1]
    assert_promtool_is_silent(text)


@pytest.mark.parametrize("machine", ["mi210-x8", "gfx90a-cpx"])
def test_readings_agree_with_node_exporter(lab, machine):
    node = lab.boot(machine)
    node.set_sensor(1, "hwmon/temp2_input", 61125)
    ours, theirs = Exporter(lab, lab.start(node)).scrape(), node_exporter(lab, node).scrape()
    power = "average_watt" if machine == "mi210-x8" else "watt"
    for card in node.machine.cards:
        drm = {"card": f"card{card.render_minor - 128}"}
        (chip,) = [
            {"chip": labels["chip"]}
            for labels in theirs.labels("node_hwmon_chip_names")
            if labels["chip"].replace("_", ".").endswith(card.address)
        ]

        def hwmon(name):
            return theirs.values(f"node_hwmon_{name}", **chip)

        expected = {
            "temperature_celsius": hwmon("temp_celsius"),
            "power_watts": hwmon(f"power_{power}"),
            "power_cap_watts": hwmon("power_cap_watt"),
        }
        if len(drm["card"]) == len("card0"):  # its drm collector sees no others
            expected |= {
                "busy_ratio": [n / 100 for n in theirs.values("node_drm_gpu_busy_percent", **drm)],
                "vram_used_bytes": theirs.values("node_drm_memory_vram_used_bytes", **drm),
                "vram_total_bytes": theirs.values("node_drm_memory_vram_size_bytes", **drm),
                "gtt_used_bytes": theirs.values("node_drm_memory_gtt_used_bytes", **drm),
            }
        for name, values in expected.items():
            found = ours.values(f"gpuinfo_gpu_{name}", pci_address=card.address)
            assert values and found == pytest.approx(values), name


def test_textfile_collector_takes_the_export(lab, served):
    daemon, folder = served("mi210-x8"), lab.folder()
    daemon.cli("export", "prometheus", "--output", folder / "gpuinfo.prom")
    options = "--collector.textfile", f"--collector.textfile.directory={folder}"
    samples = node_exporter(lab, daemon.node, *options).scrape()
    assert samples.values("node_textfile_scrape_error") == [0]
    assert len(samples.values("gpuinfo_gpu_power_watts")) == 8
    (pattern,) = re.findall(r'file=~"(.*?)"', (CONTRIB / "alerts.yml").read_text())
    assert re.fullmatch(pattern, samples.labels("node_textfile_mtime_seconds")[0]["file"])


def dashboard_queries(title=""):
    panels = json.loads((CONTRIB / "dashboard.json").read_text())["panels"]
    targets = [target for panel in panels if title in panel["title"] for target in panel["targets"]]
    return [target["expr"].replace("$instance", ".*") for target in targets]


def documented_queries():
    queries = dashboard_queries()
    guide = (SOURCE / "docs/prometheus.md").read_text()
    examples = re.findall(r"\| `(.*gpuinfo_.*)` \|$", guide, re.MULTILINE)
    assert queries and examples
    return queries + examples


def test_fleet(lab):
    whole, split, small = (lab.boot(name) for name in ("mi210-x8", "gfx90a-cpx", "mi210"))
    small.add_card(RX_9070, "0000:44:00.0")
    for node in whole, split:
        Processes(node).start({6: GIB, 7: GIB}, slurm(42))
        node.set_sensor(0, "gpu_busy_percent", 90)
    daemons = [lab.start(node) for node in (whole, split, small)]
    exporters = [Exporter(lab, daemon) for daemon in daemons]
    prometheus = Prometheus(lab, *exporters)
    wait_until(lambda: len(prometheus.query("count_over_time(gpuinfo_healthy[1m]) >= 2")) == 3)
    # These two list what is amiss, and are tried on the node of the next test.
    silent = [query for query in documented_queries() if not prometheus.query(query)]
    assert silent == dashboard_queries("Held and idle") + dashboard_queries("with no process")
    assert prometheus.query("ALERTS") == []

    address = whole.remove_card(3).address
    (alert,) = wait_until(lambda: prometheus.query('ALERTS{alertstate="firing"}'))
    assert alert["metric"]["alertname"] == "GpuLost"
    assert alert["metric"]["pci_address"] == address
    assert alert["metric"]["instance"] == f"127.0.0.1:{exporters[0].port}"
    daemons[0].cli("clear", "gpu_lost")
    wait_until(lambda: not prometheus.query("ALERTS"))


def test_faults_and_waste_raise_their_alerts(lab):
    node = lab.boot("mi210-x8")
    processes = Processes(node)
    for gpu, load in (0, 0), (1, 90):
        processes.start({gpu: 8 * GIB}, slurm(42 + gpu))
        node.set_sensor(gpu, "gpu_busy_percent", load)
    for gpu in 0, 1, 2:
        node.set_sensor(gpu, "mem_info_vram_used", 8 * GIB)
    node.set_sensor(3, "current_link_width", 4)
    node.set_sensor(4, "ras/umc_err_count", "ue: 1\nce: 0")
    node.set_sensor(5, "hwmon/temp2_input", 97000)
    prometheus = Prometheus(lab, Exporter(lab, lab.start(node, *QUICK)))
    cards = [card.address for card in node.machine.cards]

    def labels(query, *names):
        return {tuple(map(row["metric"].get, names)) for row in prometheus.query(query)}

    # The alerts count as soon as they are pending; promtool has tested their delays.
    expected = {
        ("GpuHeldAndIdle", cards[0], None, "42"),
        ("GpuMemoryWithoutProcess", cards[2], None, None),
        ("GpuNodeWarning", cards[3], "pcie_degraded", None),
        ("GpuNodeUnhealthy", cards[4], "ecc_errors_earlier", None),
        ("GpuHot", cards[5], None, None),
    }
    wait_until(lambda: labels("ALERTS", "alertname", "pci_address", "code", "job_id") == expected)
    (idle,), (unowned,) = dashboard_queries("Held and idle"), dashboard_queries("with no process")
    assert labels(unowned, "pci_address") == {(cards[2],)}
    assert wait_until(lambda: labels(idle.replace("30m", "2s"), "job_id")) == {("42",)}
