"""The CPU time that top takes at its default interval, with a moving load and full graphs."""

import time

from harness.process import cpu_seconds, resident_bytes
from harness.tmux import Terminal
from sim.load import Load
from sim.node import built

MACHINES = {"mi210": "1 GPU", "mi210-x8": "8 GPUs", "gfx90a-cpx": "63 partitions"}
SIZES = (80, 24), (200, 55)
FILL_SECONDS = 150
SECONDS = 20


def test_top(lab, report):
    """All run at once, so that their graphs fill up in the same minutes."""
    terminals, daemons = {}, {}
    for machine, gpus in MACHINES.items():
        load = Load(lab.boot(machine), period=1)
        daemon = lab.start(load.node)
        load.start()
        lab.callback(load.stop)
        for size in SIZES:
            terminal = Terminal(lab, daemon.env(), built("gpuinfo-cli"), "top", size=size)
            terminals[f"top, {gpus}, {size[0]}x{size[1]}"] = terminal
        daemons[f"top, {gpus}: the daemon's CPU time, serving both"] = daemon.pid
    pids = {what: int(terminal.ask("#{pane_pid}")) for what, terminal in terminals.items()}

    time.sleep(FILL_SECONDS)
    before = {pid: cpu_seconds(pid) for pid in [*pids.values(), *daemons.values()]}
    time.sleep(SECONDS)
    percent = {pid: 100 * (cpu_seconds(pid) - then) / SECONDS for pid, then in before.items()}

    for what, pid in pids.items():
        terminals[what].shows(" healthy", "slurm 48211")
        report.under(f"{what}: CPU time", percent[pid], 0.5, unit="% of a core")
    for what, pid in daemons.items():
        report.note(what, percent[pid], unit="% of a core")
    report.note("top: most memory", max(map(resident_bytes, pids.values())), unit="B")
