"""A scrape, with every sensor read afresh, beside node_exporter on the same files.

Its drm collector reads only card0 to card9, so on the larger machines it has less to do than we.
"""

import mmap
import socket
import struct

import pytest

from harness.exporter import Exporter, node_exporter
from harness.process import cpu_seconds, resident_bytes
from harness.timing import ROUNDS, time_calls
from sim.processes import GIB, Processes, slurm
from sim.standin import StandIn

REQUEST = b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n"
PRESENT, FROM_FILE = 1 << 63, 1 << 61  # in an entry of /proc/PID/pagemap
MACHINES = {"mi210": 1, "mi210-x8": 8, "gfx90a-cpx": 63, "mi210-x256": 256}


def scraper(lab, server):
    """Keeps its connection, as Prometheus does, and costs far less than http.client."""
    connection = lab.enter_context(socket.create_connection((server.host, server.port)))
    room = memoryview(bytearray(8 << 20))

    def scrape():
        connection.sendall(REQUEST)
        size = connection.recv_into(room)
        head = bytes(room[:512]).partition(b"\r\n\r\n")[0]
        assert head.startswith(b"HTTP/1.1 200")
        length = head.partition(b"Content-Length: ")[2].partition(b"\r")[0]
        while (
            size < len(head) + 4 + int(length) if length else room[size - 5 : size] != b"0\r\n\r\n"
        ):
            received = connection.recv_into(room[size:])
            assert received
            size += received

    return scrape


def distinct_bytes(*pids):
    """Resident memory, in which a page of a file counts once however many of them have it."""
    pages = set()
    for pid in pids:
        with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/pagemap", "rb", 0) as pagemap:
            for addresses, rights, offset, device, inode, *_ in map(str.split, maps):
                start, end = (int(n, 16) // mmap.PAGESIZE for n in addresses.split("-"))
                pagemap.seek(8 * start)
                entries = pagemap.read(8 * (end - start)) if rights.startswith("r") else b""
                first = int(offset, 16) // mmap.PAGESIZE
                pages |= {
                    (device, inode, first + n) if entry & FROM_FILE else (pid, start + n)
                    for n, (entry,) in enumerate(struct.iter_unpack("Q", entries))
                    if entry & PRESENT
                }
    return len(pages) * mmap.PAGESIZE


def measure(lab, report, machine, gpus):
    node = lab.boot(machine, standin=StandIn() if gpus > 128 else None)
    processes = Processes(node)
    for gpu in range(min(gpus, 8)):
        processes.start({gpu: GIB}, slurm(gpu))
    daemon = lab.start(node)
    # Above the longest turn of the other contender.
    exporter, peer = Exporter(lab, daemon, "--idle-timeout", "600"), node_exporter(lab, node)
    cards = len(node.machine.cards)
    assert len(exporter.scrape().values("gpuinfo_gpu_info")) == gpus
    assert len(exporter.scrape().values("gpuinfo_gpu_job_info")) == min(gpus, 8)
    assert len(peer.scrape().values("node_hwmon_chip_names")) == cards
    assert peer.scrape().values("node_scrape_collector_success") == [1, 1]

    def spent():
        return cpu_seconds(daemon.pid) + cpu_seconds(exporter.pid), cpu_seconds(peer.pid)

    calls, before = max(5, 800 // max(cards, 4)), spent()
    ours, theirs = time_calls(scraper(lab, exporter), scraper(lab, peer), calls=calls)
    cpu = [(now - then) / (calls * ROUNDS) for now, then in zip(spent(), before)]
    memory = resident_bytes(daemon.pid) + resident_bytes(exporter.pid), resident_bytes(peer.pid)

    node.set_sensor(0, "gpu_busy_percent", 100)
    assert max(exporter.scrape().values("gpuinfo_gpu_busy_ratio")) == 1
    report.faster(f"scrape, {gpus} GPUs: time vs node_exporter", ours, theirs, 3)
    report.faster(f"scrape, {gpus} GPUs: CPU time vs node_exporter", *cpu, 3)
    what = f"scrape, {gpus} GPUs: memory with the daemon vs node_exporter"
    report.faster(what, *memory, 2, unit="B")
    distinct = distinct_bytes(daemon.pid, exporter.pid), distinct_bytes(peer.pid)
    report.faster(f"{what}, shared pages once", *distinct, 2, unit="B")
    return ours


@pytest.fixture(scope="module")
def seconds_per_gpu():
    return {}


@pytest.mark.parametrize("machine", MACHINES)
def test_scrape(lab, report, seconds_per_gpu, machine):
    gpus = MACHINES[machine]
    seconds_per_gpu[gpus] = measure(lab, report, machine, gpus) / gpus
    if gpus > 8 and 8 in seconds_per_gpu:
        what = f"scrape, {gpus} GPUs: time per GPU vs 8 GPUs"
        report.within(what, seconds_per_gpu[gpus], seconds_per_gpu[8], 1.5)
