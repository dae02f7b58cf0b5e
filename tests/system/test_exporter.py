from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
import os
import signal
import socket

import pytest

from harness.exporter import Exporter, Samples
from harness.process import TIMEOUT, run, wait_until
from sim.node import built

CONNECTIONS_MAX = 64
DOWN = [("gpuinfo_up", {}, 0)]


def connect(lab, exporter):
    address = exporter.host, exporter.port
    return lab.enter_context(socket.create_connection(address, TIMEOUT))


def is_closed(connection):
    with suppress(BlockingIOError):
        connection.setblocking(False)
        return connection.recv(1) == b""
    return False


def test_values_are_in_base_units(lab, served):
    samples = Exporter(lab, served("mi210-x8")).scrape()
    expected = {
        "gpu_busy_ratio": [0.05],
        "gpu_power_watts": [42],
        "gpu_vram_used_bytes": [12 << 20],
        "gpu_temperature_celsius": [45, 48, 51],
        "gpu_clock_hertz": [802e6, 1600e6],
        "gpu_pcie_transfers_per_second": [16e9],
        "gpu_suspended": [0],
        "gpu_memory_bytes": [65520 << 20],
        "gpu_compute_units": [104],
        "gpu_max_clock_hertz": [1700e6],
    }
    for name, values in expected.items():
        assert samples.values(f"gpuinfo_{name}", pci_address="0000:03:00.0") == values, name
    (info,) = samples.labels("gpuinfo_gpu_info", index="2")
    gpu = served("mi210-x8").call("query")["gpus"][2]
    assert info == {key: str(gpu[key]) for key in info}
    assert {"name", "target_id", "product_name", "uuid", "render_node"} <= set(info)
    assert samples.values("gpuinfo_isa_grid_max_size") == [2.0**64]
    assert samples.values("gpuinfo_isa_workgroup_max_dim", dimension="z") == [1024]
    assert samples.values("gpuinfo_up") == samples.values("gpuinfo_healthy") == [1]
    assert samples.values("gpuinfo_daemon_probes_total") == [1]


def test_sums_do_not_change_with_partitioning(lab):
    daemon = lab.start("gfx90a-spx", "--settle", "0.1")
    exporter = Exporter(lab, daemon)
    whole = exporter.scrape()
    daemon.node.repartition(0, "CPX")
    wait_until(lambda: exporter.scrape().values("gpuinfo_gpu_usable") == [1] * 15)
    parts = exporter.scrape()
    for name in "power_watts vram_used_bytes vram_total_bytes memory_bytes compute_units".split():
        assert (
            sum(parts.values(f"gpuinfo_gpu_{name}")) == sum(whole.values(f"gpuinfo_gpu_{name}")) > 0
        )
    assert len(parts.values("gpuinfo_physical_gpu_info")) == 8
    assert len(parts.values("gpuinfo_gpu_info", partition="7")) == 1


@pytest.mark.parametrize("machine", ["gfx90a-cpx", "mixed", "gfx1032,gfx1032,gfx1201,gfx1200"])
def test_no_series_comes_twice(lab, machine):
    node = lab.boot(machine)
    node.set_sensor(0, "hwmon/temp2_label", "mem")
    daemon = lab.start(node)
    samples = Exporter(lab, daemon).scrape()
    assert len(samples.values("gpuinfo_gpu_info")) == len(node.gpus)
    assert len({(name, *labels.items()) for name, labels, _ in samples.rows}) == len(samples.rows)


def test_text_from_a_device_stays_text(lab):
    node = lab.boot("mi300x-spx")
    node.set_product_name(0, b'a"} 1\nup{b="\\ \xff\x1b[0m\xc2\x9b\xe2\x84\xa2')
    daemon = lab.start(node)
    (info,) = Exporter(lab, daemon).scrape().labels("gpuinfo_gpu_info", index="0")
    assert info["product_name"] == 'a"} 1\nup{b="\\ \ufffd\ufffd[0m\ufffd\u2122'


def test_each_scrape_reads_afresh(lab):
    daemon = lab.start("mi210")
    exporter = Exporter(lab, daemon)
    for milliwatts in 41500, 99001, None:
        daemon.node.set_sensor(0, "hwmon/power1_average", milliwatts and milliwatts * 1000)
        expected = [milliwatts / 1000] if milliwatts else []
        assert exporter.scrape().values("gpuinfo_gpu_power_watts") == expected
    daemon.node.set_sensor(0, "power/runtime_status", "suspended")
    assert exporter.scrape().values("gpuinfo_gpu_suspended") == [1]


def test_one_scrape_is_one_request_for_each_method(lab):
    daemon = lab.start("mi210-x8")
    exporter = Exporter(lab, daemon)
    before = daemon.call("stats")["requests"]
    counts = [exporter.scrape().values("gpuinfo_daemon_requests_total")[0] for _ in range(3)]
    # Only the first asks for the inventory.
    assert [count - before for count in counts] == [5, 9, 13]


def test_cli_prints_the_same(lab, served):
    def steady(samples):
        return [row for row in samples.rows if not row[0].startswith("gpuinfo_daemon_")]

    daemon = served("mixed")
    printed = Samples(daemon.cli("export", "prometheus").stdout)
    assert steady(printed) == steady(Exporter(lab, daemon).scrape())
    saved = daemon.cli("query", "--json").stdout
    offline = Samples(daemon.cli("export", "prometheus", "--from", "-", input=saved).stdout)
    assert offline.values("gpuinfo_gpu_info") and not offline.values("gpuinfo_gpu_power_watts")
    assert all(row in printed.rows for row in offline.rows)


def test_daemon_comes_goes_and_changes(lab):
    node = lab.boot("mi210")
    exporter = Exporter(lab, node.root / "run/gpuinfo.sock")
    for name in "first", "second":
        assert exporter.scrape().rows == exporter.scrape().rows == DOWN
        node.set_product_name(0, name.encode())
        daemon = lab.start(node)
        daemon.call("query")
        assert exporter.scrape().values("gpuinfo_gpu_info", product_name=name) == [1]
        daemon.kill()
    assert exporter.log().count("no answer") == exporter.log().count("again") == 2


def test_stalled_daemon_costs_waiting_scrapes_one_timeout(lab):
    daemon = lab.start("mi210")
    exporter = Exporter(lab, daemon)
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(20) as pool:
            assert all(s.rows == DOWN for s in pool.map(lambda _: exporter.scrape(), range(20)))
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    wait_until(lambda: exporter.scrape().values("gpuinfo_up") == [1])
    assert daemon.call("stats")["connections_accepted"] < 10


def test_hung_gpu_leaves_the_daemon_up(lab):
    daemon = lab.start("mi210-x8")
    daemon.node.inject(daemon.node.sensor_fault(0, "gpu_busy_percent"))
    samples = Exporter(lab, daemon).scrape()
    assert samples.values("gpuinfo_gpu_responding") == [0] + [1] * 7


def test_paths_and_methods_on_one_connection(lab, served):
    connection = Exporter(lab, served("mi210")).connect()
    lab.callback(connection.close)
    for method, path, status in [
        ("GET", "/", 200),
        ("GET", "/metric", 404),
        ("HEAD", "/metrics", 200),
        ("GET", "/metrics?x=1", 200),
    ]:
        connection.request(method, path)
        response = connection.getresponse()
        assert (response.status, response.will_close) == (status, False)
        assert (b"gpuinfo_up 1" in response.read()) == ("?" in path)
    assert response.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    connection.request("POST", "/metrics")
    assert connection.getresponse().status == 405


@pytest.mark.parametrize(
    "sent",
    [
        b"\x16\x03\x01 \xff\r\n\r\n",
        b"GET /metrics HTTP/1.1\r\nX: " + b"x" * 16384 + b"\r\n\r\n",
        b"GET /metrics HTTP/1.1\r\nContent-Length: 99999999\r\n\r\nxx",
    ],
    ids=["garbage", "long header", "body"],
)
def test_bad_request_is_refused(lab, served, sent):
    exporter = Exporter(lab, served("mi210"), "--idle-timeout", "600")
    connection = connect(lab, exporter)
    connection.sendall(sent)
    with suppress(ConnectionResetError):
        assert not connection.recv(4096).startswith(b"HTTP/1.1 200")
    assert exporter.scrape().values("gpuinfo_up") == [1]


def test_idle_connections_are_bounded_and_keep_nobody_out(lab, served):
    exporter = Exporter(lab, served("mi210"), "--idle-timeout", "600")
    idle = [connect(lab, exporter) for _ in range(3 * CONNECTIONS_MAX)]
    assert exporter.scrape().values("gpuinfo_up") == [1]
    kept = CONNECTIONS_MAX - 1
    assert list(map(is_closed, idle)) == [True] * (len(idle) - kept) + [False] * kept
    wait_until(lambda: len(os.listdir(f"/proc/{exporter.pid}/fd")) < CONNECTIONS_MAX + 20)


def test_idle_connection_is_closed(lab, served):
    connection = connect(lab, Exporter(lab, served("mi210"), "--idle-timeout", "1"))
    connection.sendall(b"GET /met")
    assert connection.recv(1) == b""


def test_ipv6(lab, served):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("no IPv6 on loopback")
    exporter = Exporter(lab, served("mi210"), "--listen", "[::1]:0")
    assert exporter.host == "::1" and exporter.scrape().values("gpuinfo_up") == [1]


@pytest.mark.parametrize(
    "option",
    "--listen=9496 --listen=::1:9496 --listen=[::1] --listen=127.0.0.1:65536 --listen=127.0.0.1: "
    f"--idle-timeout=0 --socket=/{'x' * 200}".split(),
    ids=lambda option: option[:30],
)
def test_bad_usage(option):
    message = run(built("gpuinfo-exporter"), option, status=2).stderr
    assert option[2:].partition("=")[0] in message


def test_port_in_use(lab, served):
    address = f"127.0.0.1:{Exporter(lab, served('mi210')).port}"
    message = run(built("gpuinfo-exporter"), "--listen", address, status=1).stderr
    assert address in message and "in use" in message


def test_closed_standard_descriptors_are_not_reused(lab, served):
    exporter = Exporter(lab, served("mi210"), launcher="sh -c 'exec \"$@\" <&- >&-' sh")
    assert exporter.scrape().values("gpuinfo_up") == [1]
    assert not any("socket" in os.readlink(f"/proc/{exporter.pid}/fd/{fd}") for fd in (0, 1))


def test_under_systemd(lab, served):
    listener = lab.enter_context(socket.create_server(("127.0.0.1", 0)))
    manager = lab.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(str(lab.folder() / "notify"))
    manager.settimeout(TIMEOUT)
    variables = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "400000"}
    exporter = Exporter(
        lab,
        served("mi210"),
        launcher="sh -c 'LISTEN_FDS=1 LISTEN_PID=$$ exec \"$@\" 3<&0 </dev/null' sh",
        stdin=listener,
        env=os.environ | variables,
    )
    assert exporter.port == listener.getsockname()[1]
    assert manager.recv(999).startswith(b"READY=1\n")
    assert [manager.recv(999) for _ in range(3)] == [b"WATCHDOG=1"] * 3
    assert exporter.scrape().values("gpuinfo_up") == [1]
    exporter.process.terminate()
    wait_until(lambda: manager.recv(999) == b"STOPPING=1")
