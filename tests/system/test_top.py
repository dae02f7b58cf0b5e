"""gpuinfo-cli top, in tmux."""

import errno
import os
from pathlib import Path
import random
import re
import signal
import sys
from xml.etree import ElementTree

import pytest

from harness import process
from harness.health import restart, start_healthy
from harness.process import SOURCE, wait_until
from harness.tmux import Terminal
from sim import machines
from sim.load import Load
from sim.node import Fault, built
from sim.processes import GIB, Processes, slurm
from sim.standin import StandIn

BARS = "▁▂▃▄▅▆▇█"
COLOR = r"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9\d|10\d)[;m]"
MODES = "alternate=#{alternate_on} cursor=#{cursor_flag} keypad=#{keypad_cursor_flag}"
TOP = "top", "--interval", "0.1"


class Shell(Terminal):
    """top as a job of an interactive shell. Unlike bash, dash never repairs the terminal."""

    def __init__(self, lab, daemon, *args, size=(80, 24), **variables):
        super().__init__(lab, daemon.env(PS1="$ ", ENV=""), "dash", "-i", size=size)
        self.shows(r"^\$")
        self.at_start = self.modes()
        settings = " ".join(f"{name}={value}" for name, value in variables.items())
        self.enter(f"{settings} {built('gpuinfo-cli')} {' '.join(TOP + args)}")

    def enter(self, line):
        self.press("-l", f"{line}\n")

    def modes(self):
        return self.ask(MODES), process.run("stty", "-g", "-F", self.ask("#{pane_tty}")).stdout

    def top_pid(self):
        self.shows("q Quit")
        return process.children(int(self.ask("#{pane_pid}")))[0]

    def assert_restored(self, status):
        wait_until(lambda: self.ask("#{pane_current_command}") == "dash")
        self.enter("echo status $?")
        process.assert_no_sanitizer_report(self.shows(f"status {status}$", without="q Quit"))
        assert self.modes() == self.at_start

    def quit(self):
        self.press("q")
        self.assert_restored(0)


@pytest.fixture
def top(lab):
    """top(daemon) gives a Shell. Each test also checks that top lasted, and quits cleanly."""
    shells = []

    def start(*args, **options):
        shells.append(Shell(lab, *args, **options))
        shells[-1].shows("q Quit")
        return shells[-1]

    yield start
    for shell in shells:
        shell.quit()


def loaded(lab, machine):
    """A daemon with jobs whose load stands still."""
    return start_healthy(lab, Load(lab.boot(machine)).node)


def cells(line):
    return re.split(r"  +", line.strip())


def test_shows_what_status_and_ps_print(lab, top):
    daemon = loaded(lab, "mi210-x8")
    shell = top(daemon)
    screen = shell.shows("healthy +8 x AMD Instinct MI210", "slurm 48230")
    assert os.uname().nodename[:20] in screen.splitlines()[0]
    headings, *rows = map(cells, daemon.cli("status").stdout.splitlines())
    assert len(rows) == 8
    for row in (dict(zip(headings, row)) for row in rows):
        shown = [row[name] for name in ("GPU", "BUSY", "VRAM", "TEMP", "POWER", "THROTTLE")]
        shell.shows(f"^>? +{f'[ {BARS}]+'.join(map(re.escape, shown))}$")
    uses = daemon.cli("ps").stdout.splitlines()[1:]
    assert len(uses) == 7
    wait_until(lambda: [*map(cells, uses)] == [*map(cells, shell.text().splitlines()[13:20])])


def test_graphs_follow_the_readings(lab, top):
    daemon = start_healthy(lab, "mi210")
    daemon.node.set_sensor(0, "gpu_busy_percent", 0)
    shell = top(daemon)
    shell.shows(r"^> +0 +0% +▁▁+ ", "┌ BUSY 0% ─", "┌ POWER 40/300 W ─", "0-64 GiB ┘")
    daemon.node.set_sensor(0, "gpu_busy_percent", 100)
    screen = shell.shows(f"^> +0 +100% +▁[ {BARS}]*▇▇ ", f"┌ BUSY 100% ─.*\n│ [ {BARS}]*█││")
    assert "last 13 s" in screen  # 26 columns of 5 intervals each
    shell.press("g")
    shell.shows(r"100% +0.0/64 GiB +▁[ ▁]+ 49 C")


def test_a_wide_terminal_has_every_graph_and_the_jobs(lab, top):
    graph = f" +[ {BARS}]*[{BARS}] +"
    row = graph.join([r"\d+%", r"\S+ GiB", r"\d+ C", r"\S+ W", r"(power|-)", "slurm 48211$"])
    top(loaded(lab, "mi210-x8"), size=(200, 50)).shows(f"^> +0 +{row}", "┌ TEMP")


def test_63_partitions_fit_80x24(lab, top):
    shell = top(loaded(lab, "gfx90a-cpx"))
    rows = [rf"^>? +{n}-{n + 7} +▇▇▇▇[{BARS}]{{3}}▁ +\d+% +[{BARS}]" for n in range(0, 56, 8)]
    shell.shows("8 x AMD Instinct MI300X", *rows, "56-62 .* W", r"1-\d+ of 56")
    shell.press("End", "Enter")
    shell.shows(r"GPU 56-62 .* 0000:e5:00.0", r"PARTS +56:\d+% .* 62:\d+%$", "^ +56 .*slurm 48211")
    shell.press("3", "End")
    shell.shows(r"-56 of 56", "^ +62 .*gmx_mpi")


def test_more_gpus_than_rows(lab, top):
    shell = top(lab.start(lab.boot("mi210-x256", standin=StandIn())))
    shell.shows("256 x ", "^> +0 ", r" 1-\d+ of 256")
    shell.press("End", "Up")
    shell.shows("^> +254 ", "^ +255 ", r"-256 of 256")


def test_no_gpu(lab, top):
    shell = top(lab.start("no-gpu"))
    for page in "2341":
        shell.press(page)
    shell.shows("1 warning +0 GPUs", "^warning: no_driver", "no process is using a GPU")


def test_sorting(lab, top):
    node = lab.boot("mi210-x8")
    processes = Processes(node)
    processes.put_callers_on_host()
    for name, gpu, gib, job, uid in ("a", 0, 1, 10, 3), ("b", 1, 3, 100, 2), ("c", 2, 2, 9, 1):
        processes.start({gpu: gib * GIB}, slurm(job), name, 20000 + uid)
    shell = top(start_healthy(lab, node))
    for heading, order in ("GPU", "abc"), ("VRAM", "bca"), ("JOB", "cab"), ("USER", "cba"):
        shell.shows(rf"\*{heading}", ".*\n.*".join(f" {name} +slurm" for name in order))
        shell.press("s")


def test_problems_come_and_go(lab, top):
    daemon = start_healthy(lab)
    shell = top(daemon)
    daemon.node.set_sensor(1, "hwmon/power1_cap", 200_000_000)
    shell.shows("healthy, 1 warning", "^warning: power_cap_lowered", "^ +1! .*/200 W")
    daemon.node.set_sensor(1, "hwmon/power1_cap", 300_000_000)
    shell.shows("healthy  8", without="warning|!")
    for card in range(8):
        daemon.node.set_sensor(card, "ras/umc_err_count", "ue: 1\nce: 0")
    shell.shows("UNHEALTHY, 8 problems", "^and 5 more", "^> +0! ", "^ +7! ", without="healthy")
    shell.resize(200, 40)
    shell.press("4")
    words = " ".join(daemon.cli("health", status=1).stdout.split())
    wait_until(lambda: words in " ".join(shell.shows(without="BUSY").split()))


def test_a_lost_gpu_takes_its_graph_along(lab, top):
    daemon = start_healthy(lab)
    daemon.node.set_sensor(0, "gpu_busy_percent", 100)
    shell = top(daemon)
    shell.shows("^> +0 +100% +▇")
    daemon.node.remove_card(0)
    row = "^> +0!? +4% .* GiB"
    screen = shell.shows("UNHEALTHY.* 7 x ", "gpu_lost", row)
    assert set(re.search(row, screen, re.M)[0]) & set(BARS) == {"▁"}


def test_a_silent_gpu_has_no_readings(lab, top):
    daemon = start_healthy(lab)
    shell = top(daemon)
    shell.shows("^ +3 +6% ")
    hang = daemon.node.sensor_fault(3, "gpu_busy_percent")
    daemon.node.inject(hang)
    shell.shows(f"^ +3!? +-[ {BARS}-]+silent$", "^ +4 +7% ")
    daemon.node.withdraw(hang)
    shell.shows("^ +3!? +6% ", without="silent")


def test_processes_that_cannot_be_read_are_not_none(lab, top):
    daemon = loaded(lab, "mi210")
    shell = top(daemon)
    shell.shows("slurm 48211")
    daemon.node.inject(Fault("open", errno.EIO, "/sys/devices/virtual/kfd/kfd/proc*"))
    shell.shows("the processes are not known: .", r"\d+/300 W", without="slurm|no process")


def test_says_when_owners_are_hidden(lab, top):
    node = lab.boot("mi210")
    processes = Processes(node)
    pid = processes.start({0: GIB}, slurm(7), "secret", uid=20001)
    # Even root is told little from inside a container.
    processes.put_callers_on_host()
    (processes.proc / "others/status").write_text("Name:\tcaller\nNSpid:\t9\t1\n")
    top(lab.start(node)).shows(f"{pid} +1.0 GiB +0$", "hidden from you: 1", without="secret|slurm")


def assert_nothing_is_current(shell, cause):
    stale = r"healthy|(?<!0-)\b\d+(%| GiB| C| W| MHz)|slurm|no process"
    shell.shows("health unknown.* no readings since ", cause, f"^> +0 +- +[{BARS}]", without=stale)


def test_outlasts_a_restart(lab, top):
    daemon = loaded(lab, "mi210-x8")
    # The graph has to reach back over a restart that may be slow.
    shell = top(daemon, "--interval", "0.25")
    shell.shows("healthy", "slurm")
    daemon.kill()
    assert_nothing_is_current(shell, "cannot reach gpuinfod")
    shell.shows(f"^> +0 +- [ {BARS}]*[{BARS}] {{16,}}-")  # a gap of two columns or more
    shell.press("4")
    shell.shows("cannot reach gpuinfod", without="no problem|BUSY")
    shell.press("1")
    restart(lab, daemon)
    shell.shows("healthy", "slurm", rf"^> +0 +\d+% [ {BARS}]*[{BARS}] +[{BARS}][ {BARS}]+\S+ GiB")


def test_outlasts_a_hang(lab, top):
    daemon = loaded(lab, "mi210-x8")
    shell, other = top(daemon), Shell(lab, daemon)
    shell.shows("healthy", "slurm")
    other.shows("healthy")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert_nothing_is_current(shell, "gpuinfod does not answer")
        other.press("2")
        other.shows("┌ BUSY - ─")
        other.quit()
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    shell.shows("healthy", "slurm")


def test_follows_a_resize(lab, top):
    shell = top(loaded(lab, "mi210-x8"), COLUMNS=50, LINES=10)
    for width, height in (80, 24), (132, 43), (100, 30), (80, 24):
        shell.resize(width, height)
        shell.shows(rf"\A.{{{width - 8}}}\d\d:\d\d:\d\d\n(.*\n){{{height - 2}}} 1 Overview.*q Quit")


def test_any_size_and_any_keys(lab, top):
    daemon = loaded(lab, "gfx90a-cpx")
    daemon.node.set_sensor(1, "ras/umc_err_count", "ue: 1\nce: 0")
    shell, chance = top(daemon), random.Random(1)
    keys = "1 2 3 4 g s Up Down NPage PPage Home End Tab BTab Enter Escape C-l F5 é".split()
    for _ in range(60):
        shell.resize(*(chance.choice([1, 2, 3, 5, 9, 20, 45, 90, 600]) for _ in "wh"))
        shell.press(*chance.choices(keys, k=4))
    shell.resize(80, 24)
    shell.press("1", "Home")
    shell.shows("UNHEALTHY", "^> +0-7 ", "q Quit")


@pytest.mark.parametrize("value, colored", [("", True), ("1", False)])
def test_no_color(served, top, value, colored):
    shell = top(served("mi210"), NO_COLOR=value)
    shell.shows("healthy", "BUSY")
    assert bool(re.search(COLOR, shell.styled_text())) == colored


def node_with_odd_names(lab):
    machine = machines.machine("mi210")
    machine.cards[0].name = b"Card\x1b]2;owned\x07"
    node = lab.boot(machine, standin=StandIn())
    processes = Processes(node)
    processes.put_callers_on_host()
    for name in b"\x1b[2J\r\n", "\x9b1m\u202e", b"\xff%n%s", "漢字é":
        processes.start({0: GIB}, slurm(7), name)
    return node


def test_names_cannot_steer_the_terminal(lab, top):
    shell = top(lab.start(node_with_odd_names(lab)), "--title", "$(printf 'a\\033[Hb')")
    shell.press("3")
    names = r"\x1b[2J\x0d\x0a", r"\u009b1m\u202e", "\ufffd%n%s", "漢字é"
    screen = shell.shows(*(f"{re.escape(name)} +slurm 7" for name in names), without="BUSY")
    assert r"a\x1b[Hb" in screen and r"Card\x1b]2;owned" in screen
    assert shell.ask("#{pane_title}") != "owned"
    # Each of the two Chinese characters takes two columns.
    starts = [line.index("slurm") for line in screen.splitlines() if "slurm" in line]
    assert starts == [starts[0]] * 3 + [starts[0] - 2]


@pytest.mark.parametrize("locale", ["C", "xx_XX.UTF-8"])
def test_ascii_without_a_utf8_locale(lab, top, locale):
    shell = top(lab.start(node_with_odd_names(lab)), LC_ALL=locale)
    screen = shell.shows(r"\?\?\? +slurm 7", r"\+ BUSY 3% -+\+", r"^> +0 +3% +_+ ")
    assert screen.isascii()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGABRT"])
def test_signals_restore_the_terminal(lab, served, monkeypatch, name):
    monkeypatch.chdir(lab.folder())  # for a core dump
    shell = Shell(lab, served("mi210"))
    pid = shell.top_pid()
    assert shell.modes() != shell.at_start
    os.kill(pid, signal.Signals[name])
    shell.assert_restored(128 + signal.Signals[name])


def is_stopped(pid):
    return "(stopped)" in Path(f"/proc/{pid}/status").read_text()


def test_suspend(lab, served):
    shell = Shell(lab, served("mi210"))
    pid, running = shell.top_pid(), shell.modes()
    for width in 100, 90:
        shell.press("C-z")
        shell.assert_restored(128 + signal.SIGTSTP)
        shell.resize(width, 24)
        shell.enter("fg")
        shell.shows(rf"\A.{{{width - 8}}}\d\d:\d\d:\d\d$", "healthy")
        wait_until(lambda: shell.modes() == running)
    shell.press("C-z")
    shell.assert_restored(128 + signal.SIGTSTP)
    shell.enter("bg; echo went $?")
    shell.shows("went 0")
    wait_until(lambda: is_stopped(pid))
    os.kill(pid, signal.SIGTERM)
    os.kill(pid, signal.SIGCONT)
    wait_until(lambda: has_ended(pid))
    assert shell.modes() == shell.at_start


def has_ended(pid):
    state = process.run("ps", "-o", "stat=", "-p", str(pid), status=None).stdout
    return not state or state.startswith("Z")


def test_ends_when_the_terminal_goes(lab, served):
    """With setsid, it gets no SIGHUP."""
    command = "setsid", "-fw", built("gpuinfo-cli"), *TOP
    terminal = Terminal(lab, served("mi210").env(), *command)
    terminal.shows("healthy")
    [pid] = process.children(int(terminal.ask("#{pane_pid}")))
    terminal.tmux("respawn-pane", "-k", "cat")
    wait_until(lambda: has_ended(pid))


@pytest.mark.parametrize(
    "args, variables, status, message",
    [
        (["--socket", "/nonexistent/gpuinfo.sock"], {}, 3, "cannot reach gpuinfod"),
        (["--interval", "0"], {}, 2, "--interval takes from 0.1 to 3600 seconds"),
        (["</dev/null"], {}, 2, "standard input is not a terminal"),
        ([], {"TERM": "dumb"}, 2, "cannot draw on a terminal of type 'dumb'"),
        ([], {"TERM": "nonsense"}, 2, "cannot draw on a terminal of type 'nonsense'"),
    ],
)
def test_refusals(lab, served, args, variables, status, message):
    shell = Shell(lab, served("mi210"), *args, **variables)
    shell.shows(message)
    shell.assert_restored(status)


def test_refuses_a_pipe(served):
    result = served("mi210").cli("top", status=2)
    assert result.stdout == ""
    assert re.search("standard output is not a terminal; .*status --interval", result.stderr)


def test_only_top_loads_ncurses():
    assert "ncurses" in process.run("ldd", built("gpuinfo-top")).stdout
    assert "ncurses" not in process.run("ldd", built("gpuinfo-cli")).stdout


def test_the_simulated_load_moves(lab, top):
    load = Load(lab.boot("mi210-x8"), period=0.1)
    shell = top(start_healthy(lab, load.node))
    load.start()
    lab.callback(load.stop)
    seen = set()
    wait_until(
        lambda: seen.update(re.findall(r"^ +4 +(\d+)%", shell.text(), re.M)) or len(seen) > 2
    )
    shell.shows("healthy  8", "W +power$")


def test_the_picture_is_labelled():
    made = process.run(sys.executable, "-B", SOURCE / "docs/make-top-picture", "--seconds", "0")
    for picture in made.stdout, (SOURCE / "docs/top.svg").read_text():
        words = list(ElementTree.fromstring(picture).itertext())
        assert {"SIMULATED", "healthy", "48211"} <= set(words)
