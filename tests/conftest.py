import os

import pytest

pytest.register_assert_rewrite("harness")

from harness.lab import RUNTIMES, Lab  # noqa: E402

OUTSIDE_INFLUENCES = (
    "HSA_",
    "HSAKMT_",
    "ROCR_",
    "ROCM_PATH",
    "HIP_",
    "CUDA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
    "GPUINFO_SOCKET",
    "NOTIFY_SOCKET",
    "LISTEN_",
    "COLUMNS",
)


def pytest_configure():
    for name in [name for name in os.environ if name.startswith(OUTSIDE_INFLUENCES)]:
        del os.environ[name]


@pytest.fixture
def lab():
    """lab.boot(machine) gives a Node of this test's own, and lab.start(node) a Daemon."""
    with Lab() as lab:
        yield lab


@pytest.fixture(scope="session")
def served():
    """served(machine, runtime="system") gives a shared Daemon. Change nothing on it."""
    with Lab() as lab:
        yield lab.serve


@pytest.fixture(params=RUNTIMES)
def runtime(request):
    """Runs the test once for each ROCr; pass it to lab.boot() or served()."""
    return request.param
