"""What gpuinfo-cli query and topology print, and how they take bad usage."""

import csv
import io
import os
import pty
import subprocess
import termios
import unicodedata

import pytest

from harness.process import TIMEOUT, cli, run
from sim.node import built

MACHINES = ["mi210", "mi210-x8", "mi300x-cpx", "gfx90a-cpx", "mixed", "apu"]
AWKWARD_NAMES = [
    'Radeon™ "Pro", \\ 漢字',
    "two\nlines\r\tand \x1b[31mred\x07 \x9b",
    "AMD " + "very " * 11,
]


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def width(line):
    return sum(2 if unicodedata.east_asian_width(c) == "W" else 1 for c in line)


def on_terminal(daemon, *args, columns=80):
    """The lines that a command shows on a terminal of that width."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    command = [built("gpuinfo-cli"), *args]
    subprocess.run(command, env=daemon.env(), stdout=theirs, check=True, timeout=TIMEOUT)
    os.write(theirs, b"END\n")
    with open(ours, encoding="utf-8") as screen, open(theirs):
        return [line.removesuffix("\n") for line in iter(screen.readline, "END\n")]


def named(lab, name):
    node = lab.boot("mi210")
    node.set_product_name(0, name)
    return lab.start(node)


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("args", ["query", "query --agents", "topology"])
def test_fits_80_columns(served, machine, args):
    lines = served(machine).cli(*args.split()).stdout.splitlines()
    assert len(lines) > len(served(machine).node.gpus) and max(map(width, lines)) <= 80
    assert lines == [line.rstrip() for line in lines]


def test_table(served):
    result = served("mi210").cli("query")
    assert (result.stdout, result.stderr) == (
        "GPU  NAME    PRODUCT               VRAM  CUS  PCI\n"
        "  0  gfx90a  AMD Instinct MI210  64 GiB  104  0000:03:00.0\n",
        "",
    )


@pytest.mark.parametrize("columns", [60, 80, 200])
def test_table_follows_the_terminals_width(lab, columns):
    name = "AMD " + "very " * 11 + "long"
    daemon = named(lab, name.encode())
    lines = on_terminal(daemon, "query", columns=columns)
    assert len(lines) == 2 and max(map(width, lines)) == min(columns, 40 + len(name))
    assert lines[1].endswith("0000:03:00.0") and (name in lines[1]) == (columns == 200)
    assert daemon.cli("query", env={"COLUMNS": str(columns)}).stdout.splitlines() == lines


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("name", ["Radeon™ 漢字", "漢字" * 10, "x" + "漢字" * 10])
def test_wide_characters_keep_the_columns_in_line(lab, name, locale):
    table = named(lab, name.encode()).cli("query", env={"LC_ALL": locale, "COLUMNS": "70"})
    heading, row = table.stdout.splitlines()
    assert name[:8] in row and width(row) <= 70
    assert width(row[: row.index("0000:")]) == heading.index("PCI")


def test_health_tells_only_a_terminal_the_good_news(served):
    daemon = served("mi210-x8")
    assert on_terminal(daemon, "health") == ["healthy; usable physical GPUs: 8"]
    assert daemon.cli("health").stdout == ""


@pytest.mark.parametrize("closed", [">&-", "<&- >&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize("args", ["watch", "query --json", "export nfd --follow"])
def test_closed_output_is_an_error_and_never_the_socket(served, args, closed):
    script = f'exec "$0" {args} {closed}'
    result = run("sh", "-c", script, built("gpuinfo-cli"), env=served("mi210").env(), status=3)
    assert "2>&-" in closed or "standard output: Bad file descriptor" in result.stderr


def test_problems_go_to_stderr(served):
    result = served("mixed").cli("query")
    marked = ["unusable" in line for line in result.stdout.splitlines()[1:]]
    assert marked == [False, True, False, True]
    assert "gfx950" in result.stderr and "gpu_unsupported_by_runtime" in result.stderr


def test_long_shows_every_field(served):
    daemon = served("mi210")
    [gpu], shown = daemon.call("query")["gpus"], daemon.cli("query", "--long").stdout
    assert [key for key in [*gpu, *gpu["isas"][0]] if key not in shown] == []


def test_json_is_the_daemons_reply(served):
    daemon = served("mixed")
    assert daemon.cli_json("query") == daemon.call("query")
    assert daemon.cli_json("topology") == daemon.call("topology")
    assert daemon.cli_json("query", "--where=usable=true", "--fields", "index") == daemon.call(
        "query", where=["usable=true"], fields=["index"]
    )


@pytest.mark.parametrize(
    "fields", [["uuid,index"], ["UUID, Index"], ["uuid index"], ["uuid", "index"]]
)
def test_csv_has_the_fields_in_the_order_asked(served, fields):
    daemon = served("mixed")
    text = daemon.cli("query", "--csv", *(f"--fields={f}" for f in fields)).stdout
    assert text.splitlines() == ["uuid,index"] + [
        f"{gpu.card.uuid if gpu.card.unique_id else ''},{index}"
        for index, gpu in enumerate(daemon.node.gpus)
    ]


def test_topology_csv(served):
    rows = csv_rows(served("mi210-x8").cli("topology", "--csv").stdout)
    assert [(int(row["from"]), int(row["to"]), row["type"]) for row in rows] == [
        (a, b, "xgmi" if a // 4 == b // 4 else "pcie") for a in range(8) for b in range(8) if a != b
    ]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_product_name_stays_text(lab, name):
    daemon = named(lab, name.strip().encode())
    reported = daemon.cli_json("query")["gpus"][0]["product_name"]
    assert reported == name.strip()
    [row] = csv_rows(daemon.cli("query", "--csv").stdout)
    assert row["pci_address"] == "0000:03:00.0"
    assert row["product_name"] == reported or not reported.isprintable()
    table = daemon.cli("query").stdout.splitlines()
    assert len(table) == 2 and max(map(width, table)) <= 80
    assert daemon.cli("query", "--long").stdout.replace("\n", "").isprintable()
    assert "".join(table).isprintable()


def test_product_name_that_is_not_utf8(lab):
    [gpu] = named(lab, b"MI\xff210\xe2\x84").cli_json("query")["gpus"]
    assert gpu["usable"] and gpu["product_name"].startswith("MI\ufffd210")


@pytest.mark.parametrize("form", [[], ["--json"], ["--csv"]])
def test_nothing_matches(served, form):
    served("mixed").cli("query", "--where", "name=gfx942", *form, status=1)


@pytest.mark.parametrize(
    "args, mention",
    [
        ("", "query"),
        ("qeury", "query"),
        ("query --feilds index", "--fields"),
        ("query --fields nmae", "name"),
        ("query --fields", "--fields"),
        ("query --where vram_gib", "FIELD OP VALUE"),
        ("query --where vram_gib>x", "number"),
        ("query --json --csv", "--csv"),
        ("query extra", "extra"),
        ("topology --long", "--long"),
        ("fields gpu status", "status"),
        ("pick --count 1 --exclude 3-1", "'3-1'"),
        ("pick --count 1 --exclude 0000:03:00.0", "indices"),
        ("status --interval 0", "--interval"),
        ("events --since someday", "--since"),
        ("events --gpu 0,1", "one GPU"),
        ("events --gpu first", "'first'"),
        ("clear --gpu=", "empty"),
        ("clear ,", "empty"),
        ("ps --job=", "--job"),
        ("ps --gpu 0-3", "one GPU"),
        ("jobs 1 2", "'2'"),
        ("jobs --since 12x", "--since"),
    ],
)
def test_bad_usage(served, args, mention):
    result = served("mi210").cli(*args.split(), status=2)
    assert result.stdout == "" and mention in result.stderr


COMMANDS = "query status ps jobs health events clear pick export".split()


@pytest.mark.parametrize(
    "args", ["--help", "--version", "arch -h", *(f"{c} --help" for c in COMMANDS)]
)
def test_help_needs_no_daemon(args):
    result = cli(*args.split())
    assert result.stderr == "" and 0 < max(map(len, result.stdout.splitlines())) <= 80


@pytest.mark.parametrize("args", ["query", "query --json", "arch"])
def test_full_disk_is_an_error(served, args):
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [built("gpuinfo-cli"), *args.split()],
            env=served("mi210-x8").env(),
            stdout=full,
            stderr=subprocess.PIPE,
        )
    assert result.returncode == 3 and b"No space" in result.stderr
