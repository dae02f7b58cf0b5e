"""Bash completion, in a real bash with the real bash-completion."""

import csv
from pathlib import Path
import re

import pytest

from harness.process import SOURCE, cli, run
from sim.node import built

FRAMEWORK = Path("/usr/share/bash-completion/bash_completion")
SCRIPT = """
source "$1"; source "$2"; COMP_LINE=$3; COMP_POINT=${#3}; COMP_WORDS=("${@:4}")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
compopt() { :; } # the builtin works only under readline
_gpuinfo_cli "${COMP_WORDS[0]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""

pytestmark = pytest.mark.skipif(not FRAMEWORK.exists(), reason="needs bash-completion")


def complete(typed, folder=None):
    line = f"{built('gpuinfo-cli')} {typed}"
    words = re.findall("=|[^ =]+", line) + [""] * line.endswith(" ")
    ours = SOURCE / "contrib/bash-completion/gpuinfo-cli"
    result = run("bash", "-c", SCRIPT, "bash", FRAMEWORK, ours, line, *words, cwd=folder)
    assert not result.stderr
    return set(result.stdout.split())


@pytest.mark.parametrize(
    "typed, expected",
    [
        ("qu", "query"),
        ("--socket /run/x --json to", "top topology"),
        ("arch --un", "--unique"),
        ("inspect --ker", "--kernels"),
        ("--socket /run/x pick --cou", "--count"),
        ("query --where vram_g", "vram_gib"),
        ("query --where=vram_g", "vram_gib"),
        ("query --where isas.fast", "isas.fast_f16"),
        ("query --where name=gf", ""),
        ("query --where name=", ""),
        ("query --fields index,name,uu", "index,name,uuid"),
        ("query --where driver.v", "driver.version"),
        ("status --fields index,hostn", "index,hostname"),
        ("pick --where runtime.rocm", "runtime.rocm_release"),
        ("diff --ignore vbios,physical_g", "vbios,physical_gpus"),
        ("query --where busy_p", ""),
        ("pick --where busy_p", "busy_percent"),
        ("ev", "events"),
        ("events --fol", "--follow"),
        ("events --since 12", "12h"),
        ("ps --jo", "--job"),
        ("jobs --gp", "--gpu"),
        ("status --mi", "--mine"),
        ("match --xnack ", "0 1"),
        ("match --policy r", "relaxed"),
        ("pick --count ", ""),
        ("fields ", "gpu status inventory"),
        ("fields --json s", "status"),
        ("export slurm", "slurm-gres slurm-node"),
        ("nonsense --js", ""),
    ],
)
def test_words(typed, expected):
    assert complete(typed) == set(expected.split())


@pytest.mark.parametrize("typed", ["inspect a", "inspect --json a", "query --from a", "--from a"])
def test_files(tmp_path, typed):
    (tmp_path / "a.out").touch()
    assert complete(typed, tmp_path) == {"a.out"}


@pytest.mark.parametrize(
    "command, sets", [("query", "gpu inventory"), ("status", "gpu inventory status")]
)
def test_the_fields_offered_are_those_that_are_taken(tmp_path, command, sets):
    def status(*fields):
        options = f"--fields={','.join(fields)}", "--socket", tmp_path / "none"
        return cli(command, *options, status=None).returncode

    tables = (cli("fields", "--csv", name).stdout.splitlines() for name in sets.split())
    listed = {row["field"] for table in tables for row in csv.DictReader(table)}
    offered = complete(f"{command} --fields ")
    assert offered <= listed and status(*offered) == 3
    assert {status(field) for field in listed - offered} == {2}


def test_the_listed_values_are_the_programs_own():
    """These two lists are written in the script, since no help line holds them."""
    refusal = cli("export", "nonsense", status=2).stderr
    formats = re.findall(r"[\w-]+", refusal.split("there are:")[1])
    assert complete("export ") == set(formats)
    (policies,) = re.findall("--policy NAME +(.*)", cli("match", "--help").stdout)
    assert complete("match --policy ") == set(policies.replace("(the default) or", "").split())
