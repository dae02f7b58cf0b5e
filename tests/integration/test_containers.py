"""The CDI spec under its published schema, and the recipes of docs/containers.md under podman."""

import json
import os
from pathlib import Path
import shutil

import jsonschema
import pytest

from harness.docs import example
from harness.limits import needs_root
from harness.process import run
from sim.node import build_dir

SCHEMAS = list(Path("/usr/share/gocode/src").glob("**/container-device-interface/schema"))
SCHEMA_PACKAGE = "golang-github-container-orchestrated-devices-container-device-interface-dev"

# Podman gets a /dev, /etc, /run and storage of its own. The GPUs' devices are all /dev/null.
HOST = r"""
work=$1 sockets=$2
mkdir "$work/dev" "$work/etc" "$work/image"
mount -t tmpfs none "$work/dev"
mkdir "$work/dev/dri" "$work/dev/shm"
for name in null urandom kfd $(seq -f dri/renderD%g 128 135); do
    touch "$work/dev/$name"
    mount --bind /dev/null "$work/dev/$name"
done
mount --bind /dev/urandom "$work/dev/urandom"
cp -a /etc/containers /etc/group /etc/passwd "$work/etc"
mount --bind "$work/etc" /etc
mount -t tmpfs none /run
mount -t tmpfs none /var/lib
mkdir /run/gpuinfo
mount --bind -o ro "$sockets" /run/gpuinfo
mount --move "$work/dev" /dev
podman() {
    shift
    command podman --runtime "$work/crun" --storage-driver vfs --cgroup-manager cgroupfs \
        --events-backend none run --cgroups disabled --network none \
        --rootfs "${@/#IMAGE/$work/image}" || test -e "$work/config.json"
}
"""

# Many build hosts cannot start a container. This runtime only keeps what podman asks it to start.
RUNTIME = """#!/bin/sh
while [ $# -gt 0 ] && [ "$1" != --bundle ]; do shift; done
[ $# -eq 0 ] || { cp "$2/config.json" "$(dirname "$0")"; exit 1; }
"""


@pytest.mark.skipif(not SCHEMAS, reason=f"needs {SCHEMA_PACKAGE}")
@pytest.mark.parametrize("machine", ["mi210-x8", "gfx90a-cpx", "mixed", "apu"])
def test_published_schema(served, machine):
    spec = json.loads(served(machine).cli("export", "cdi").stdout)
    for folder in SCHEMAS:
        schema = json.loads((folder / "schema.json").read_text())
        resolver = jsonschema.RefResolver(f"{folder.as_uri()}/", schema)
        validator = jsonschema.Draft7Validator(schema, resolver=resolver)
        validator.validate(spec)
        assert not validator.is_valid({**spec, "devices": [{"name": "0"}]})


@pytest.fixture
def on_host(lab, served):
    """on_host(script) runs it after the export, and gives podman's OCI configuration too."""
    if not shutil.which("podman"):
        pytest.skip("needs podman")
    sockets = served("mi210-x8").socket.parent
    env = {"PATH": f"{build_dir()}:{os.environ['PATH']}"}

    def on_host(script, **options):
        work = lab.folder()
        (work / "crun").write_text(RUNTIME)
        (work / "crun").chmod(0o755)
        script = HOST + example("containers.md", "export cdi") + script
        shell = "bash", "-ec", script, "bash", work, sockets
        result = run("unshare", "--mount", *shell, env=env, **options)
        config = work / "config.json"
        return result, json.loads(config.read_text()) if config.exists() else None

    return on_host


def devices_of(config):
    assert {device["type"] for device in config["linux"]["devices"]} == {"c"}
    return sorted(device["path"] for device in config["linux"]["devices"])


@needs_root
def test_podman_hands_out_the_named_gpus(served, on_host):
    recipe = example("containers.md", "ls /dev/kfd")
    expected = ["/dev/dri/renderD130", "/dev/dri/renderD133", "/dev/kfd"]
    uuid = served("mi210-x8").node.gpus[2].card.uuid
    for name in "2", uuid:
        assert devices_of(on_host(recipe.replace("gpu=2", f"gpu={name}"))[1]) == expected
    assert len(devices_of(on_host(recipe.replace("gpu=2", "gpu=all"))[1])) == 9
    result, config = on_host(recipe.replace("gpu=2", "gpu=8"), status=1)
    assert "unresolvable CDI devices amd.com/gpu=8" in result.stderr and not config


@needs_root
def test_container_with_the_daemons_socket(on_host):
    """The command then runs with the devices and the mount that podman would give it."""
    _, config = on_host(example("containers.md", "--volume /run/gpuinfo"))
    (mount,) = (mount for mount in config["mounts"] if mount["destination"] == "/run/gpuinfo")
    assert mount["source"] == "/run/gpuinfo" and "ro" in mount["options"]
    node, _ = devices_of(config)
    only_its_gpu = f"mount -t tmpfs none /dev/dri; touch {node}\n"
    assert on_host(only_its_gpu + " ".join(config["process"]["args"]))[0].stdout == "gfx90a\n"
    report = on_host(only_its_gpu + "container=podman gpuinfo-cli doctor")[0].stdout
    assert "given 1 of the 8 GPUs" in report and "gives a program GPU 2" in report
