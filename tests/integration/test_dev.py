"""The README's first command."""

import os
from pathlib import Path

import pytest

from harness.process import SOURCE, run


@pytest.mark.skipif(Path("/dev/kfd").exists(), reason="it would list this machine's own GPUs")
def test_run_ends_its_daemon_on_a_system_without_procps(lab):
    programs, temporary = lab.folder(), lab.folder()
    for program in Path("/usr/bin").iterdir():
        if program.name not in ("kill", "pkill", "ps"):
            (programs / program.name).symlink_to(program)
    env = os.environ | {"PATH": str(programs), "TMPDIR": str(temporary)}
    result = run(SOURCE / "dev", "run", "arch", env=env, timeout=600)
    assert result.stdout == "gfx90a\n" * 8 and "simulated" in result.stderr
    assert not list(temporary.iterdir())
