"""The device masks, held against Debian's real HIP runtime."""

import json
import random
import signal
import sys

from harness.process import run

LIST_DEVICES = """
import ctypes
hip = ctypes.CDLL("libamdhip64.so.5")
count, address = ctypes.c_int(), ctypes.create_string_buffer(32)
hip.hipGetDeviceCount(ctypes.byref(count))
for device in range(count.value):
    hip.hipDeviceGetPCIBusId(address, len(address), device)
    print(address.value.decode())
"""
MASKS = ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"]


def test_arch_lists_what_hip_gets(served):
    daemon = served("mi210-x8")
    gpus = daemon.call("query")["gpus"]
    tokens = [*"0120123456789", "", " 1", "01", "-1", "x", gpus[2]["uuid"]]
    rng = random.Random(7)
    sizes = set()
    for _ in range(40):
        env = {
            name: ",".join(rng.choices(tokens, k=rng.randrange(6)))
            for name in rng.sample(MASKS, rng.randint(1, 2))
        }
        hip = run(sys.executable, "-c", LIST_DEVICES, env=daemon.env(**env), status=None)
        assert hip.returncode in (0, -signal.SIGABRT)  # ROCr aborts on an empty entry
        seen = hip.stdout.split()
        result = json.loads(daemon.cli("arch", "--json", env=env, status=0 if seen else 1).stdout)
        assert [gpus[gpu["index"]]["pci_address"] for gpu in result["gpus"]] == seen, env
        sizes.add(len(seen))
    assert len(sizes) > 3
