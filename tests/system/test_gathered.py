"""What gathering tools and time do to saved inventories. The integration tests run the tools."""

import json
import random

import pytest

from harness.fleet import clone, compact, lines
from harness.process import cli

PIECE = 1024


@pytest.fixture
def hosts(served):
    inventory = served("mi210").call("query")
    inventory["gpus"][0]["product_name"] = '{é "}\\ ' * 400
    return [clone(inventory, f"gpu{n}") for n in range(128)]


def read(*args, status=0, **options):
    """The hosts that were read, and the complaints."""
    result = cli("match", "gfx90a", "--json", "--from", *args, status=status, **options)
    groups = json.loads(result.stdout)["hosts"] if result.stdout else []
    return [name for group in groups for name in group["hostnames"]], result.stderr


def read_text(text, status=0):
    text = text if isinstance(text, str) else text.decode(errors="surrogateescape")
    return read("-", input=text, errors="surrogateescape", status=status)


def names(hosts):
    return [host["hostname"] for host in hosts]


def srun(hosts, seed=1, label=True, end=b"\n"):
    """Lines cut into pieces, which arrive in any order but each task's own."""
    rng, rest, out = random.Random(seed), dict(enumerate(compact(h).encode() for h in hosts)), []
    while rest:
        task = rng.choice(list(rest))
        piece, rest[task] = rest[task][:PIECE], rest[task][PIECE:]
        out.append(b"%3d: %s%s" % (task, piece.removesuffix(b"\n"), end) if label else piece)
        if not rest[task]:
            del rest[task]
    return b"".join(out)


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("count", [1, 2, 128])
def test_labelled_pieces(hosts, count, end):
    assert read_text(srun(hosts[:count], end=end)) == (names(hosts[:count]), "")


def test_pieces_are_joined_exactly(hosts):
    result = cli("query", "--json", "--from=-", input=srun(hosts[:1]), encoding=None)
    assert json.loads(result.stdout) == hosts[0]


@pytest.mark.parametrize("seed", range(5))
def test_pieces_without_labels(hosts, seed):
    found, errors = read_text(srun(hosts[:8], seed, label=False), status=3)
    assert found == [] and errors.count("\n") == 1 and "srun --label" in errors


def test_slurms_notices_are_no_errors(hosts):
    notices = b"srun: job 7 queued and waiting for resources\nsrun: job 7 has been allocated\n"
    assert read_text(notices + srun(hosts)) == (names(hosts), "")


@pytest.mark.parametrize(
    "line, mention",
    [
        ("200: gpuinfo-cli: cannot reach gpuinfod", "'200' gave no inventory: gpuinfo-cli: cannot"),
        ("srun: error: gpu200: task 200: Exited with exit code 3", "gpu200"),
        ('200: {"schema":1,"hostn', "'200' gave no inventory: its lines are cut off"),
        ("Welcome to the cluster", "not valid JSON"),
    ],
)
def test_failure_is_named_and_hides_no_host(hosts, line, mention):
    found, errors = read_text(line.encode() + b"\n" + srun(hosts), status=3)
    assert found == names(hosts) and errors.count("\n") == 1 and mention in errors


def test_indented_under_labels_and_with_a_banner(hosts):
    text = ""
    for host in hosts[:2]:
        output = ["Warning: Permanently added", "", *json.dumps(host, indent=2).splitlines()]
        text += "".join(f"{host['hostname']}: {line}\n" for line in output)
    assert read_text(text) == (names(hosts[:2]), "")


@pytest.mark.parametrize("command", [["query"], ["pick", "--count=1"], ["export", "slurm-node"]])
def test_stale_copy(hosts, tmp_path, command):
    (tmp_path / "gpu0.json").write_text(lines(hosts[0]))
    (tmp_path / "gpu1.json").write_text(lines(hosts[1]))
    hosts[1]["gpus"][0]["vbios"] = "older"
    (tmp_path / "gpu1.json.bak").write_text(lines(hosts[1]))
    result = cli(*command, "--from", tmp_path, status=3)
    assert result.stdout == ""
    assert "gpu1.json.bak: " in result.stderr and "gpu1.json:1" in result.stderr


def test_copy_that_says_the_same_counts_once(hosts, tmp_path):
    (tmp_path / "a").write_text(lines(hosts[0]))
    restarted = hosts[0] | {"instance": "other", "generation": 9}
    (tmp_path / "b").write_text(json.dumps(restarted, indent=1, sort_keys=True))
    assert read(tmp_path) == (["gpu0"], "")


def test_subfolders(hosts, tmp_path):
    for host, folder in zip(hosts, [".", "rack1", "rack1/top", "rack2"]):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "node.json").write_text(lines(host))
    (tmp_path / "empty").mkdir()
    (tmp_path / "rack2/loop").symlink_to(tmp_path)
    assert read(tmp_path) == (names(hosts[:4]), "")
    assert "no files" in read(tmp_path / "empty", status=3)[1]


@pytest.mark.parametrize("end", ["", ",", ",\n"])
def test_array_cut_between_elements(hosts, end):
    found, errors = read_text(json.dumps(hosts[:2])[:-1] + end, status=3)
    assert found == names(hosts[:2]) and "cut off" in errors
