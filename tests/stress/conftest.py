import os

import pytest

from bench.conftest import pytest_terminal_summary, report  # noqa: F401
from harness.limits import allow_descriptors


@pytest.fixture(scope="session")
def scale():
    """Below 1, for a daemon under a sanitizer or valgrind: less work, and memory is not judged."""
    return float(os.environ.get("GPUINFO_STRESS_SCALE", 1))


@pytest.fixture(autouse=True)
def many_descriptors():
    allow_descriptors(4096)
