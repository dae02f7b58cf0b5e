"""Each fuzz target survives its corpus."""

import pytest

from harness.process import SOURCE, run
from sim.node import built

FUZZ = SOURCE / "tests/fuzz"


@pytest.mark.parametrize("name", sorted(p.stem[5:] for p in FUZZ.glob("fuzz-*.c")))
def test_corpus(name):
    inputs = sorted((FUZZ / "corpus" / name).iterdir())
    assert inputs
    run(built(f"tests/fuzz/fuzz-{name}"), *inputs, errors="replace")
