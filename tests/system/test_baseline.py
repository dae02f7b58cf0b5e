"""The config's baseline, which the daemon holds the node against."""

import json
import os
import signal

import pytest

from harness.health import becomes, start_healthy, stays
from harness.process import run
from sim.node import built


def test_baseline(lab):
    config, golden = lab.folder() / "gpuinfod.conf", lab.folder() / "Golden.json"
    config.write_text("")
    daemon = start_healthy(lab, "mi210-x8", "--config", str(config))
    inventory = daemon.call("query") | {"hostname": "another"}

    def reload(more=""):
        golden.write_text(json.dumps(inventory, indent=2), encoding="utf-8-sig")
        config.write_text(f"[health]\nbaseline = {golden}\n{more}")
        daemon.process.send_signal(signal.SIGHUP)

    inventory["gpus"][3]["vbios"] = "113-OTHER"
    reload()
    [problem] = becomes(daemon, 0, "warning baseline_differs")
    assert problem["gpus"] == [3] and " in vbios; " in problem["message"]
    assert problem["pci_address"] == inventory["gpus"][3]["pci_address"]

    inventory["driver"]["kernel"] = "1.0"
    reload("baseline_ignore = VBIOS\n[severity]\nbaseline_differs = error\n")
    [problem] = becomes(daemon, 1, "error baseline_differs")
    assert "gpus" not in problem and " in driver.kernel; " in problem["message"]

    reload("baseline_ignore = vbios, driver\n")
    becomes(daemon, 0)
    stays(daemon, 0)
    daemon.node.remove_card(7)
    problems = becomes(daemon, 1, "error gpu_lost", "warning baseline_differs")
    assert " in physical_gpus; " in problems[1]["message"]


@pytest.mark.parametrize(
    "setting, mention",
    [
        ("baseline = golden.json", "absolute path"),
        ("baseline = DIR/absent", "No such file"),
        ("baseline = DIR", "not a regular file"),
        ("baseline = DIR/pipe", "not a regular file"),
        ("baseline = DIR/cut", "on line 1"),
        ("baseline = DIR/other", "not an inventory"),
        ("baseline_ignore = kernel", "did you mean 'driver.kernel'"),
    ],
)
def test_mistake_is_named_with_its_line(tmp_path, setting, mention):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "cut").write_text('{"schema": 1, "gp')
    (tmp_path / "other").write_text("{}")
    config = tmp_path / "conf"
    config.write_text("[health]\n" + setting.replace("DIR", str(tmp_path)))
    message = run(built("gpuinfod"), "--check-config", "--config", config, status=2).stderr
    assert f"{config}:2: " in message and mention in message
