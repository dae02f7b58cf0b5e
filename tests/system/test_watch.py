import json
import subprocess

from harness.process import TIMEOUT, wait_until
from harness.rpc import request
from sim.node import built


def watch(lab, daemon, *args):
    """Returns a function that gives the lines so far."""
    path = lab.folder() / "out"
    with path.open("w") as out:
        process = subprocess.Popen(
            [built("gpuinfo-cli"), "watch", *args], env=daemon.env(), stdout=out
        )
    lab.callback(process.wait, TIMEOUT)
    lab.callback(process.kill)
    wait_until(path.read_text)
    return lambda: path.read_text().splitlines()


def test_each_kind_of_change_is_announced_once(lab):
    daemon = lab.start("mi210-x8", "--settle", "0", "--interval", "0.05")
    with daemon.connect() as client:
        first = client.call("subscribe")
        assert (first["healthy"], first["gpu_count"], first["changes"]) == (True, 8, [])
        daemon.node.set_sensor(0, "gpu_busy_percent", 99)
        daemon.node.set_sensor(1, "ras/umc_err_count", "ue: 1\nce: 0")
        event = client.receive()
        assert event["method"] == "changed" and "id" not in event
        assert event["params"]["changes"] == ["health"] and event["params"]["healthy"] is False
        assert event["params"]["generation"] == first["generation"] + 1
        daemon.node.remove_card(7)
        state = client.receive()["params"]
        assert state["changes"] == ["inventory", "health"] and state["gpu_count"] == 7
        assert state["generation"] > first["generation"]


def test_readings_alone_are_no_change(lab):
    daemon = lab.start("mi210")
    with daemon.connect() as client:
        client.call("subscribe")
        daemon.node.set_sensor(0, "gpu_busy_percent", 99)
        assert daemon.call("status", max_age_ms=0)["gpus"][0]["busy_percent"] == 99
        client.send(request("stats"))
        assert client.receive()["result"]["subscribers"] == 1


def test_subscriber_that_stops_reading_gets_only_the_latest(lab):
    daemon = lab.start("mi210")
    changes = 2000  # several times what the socket's buffer takes
    cap = daemon.node.root / daemon.node.sensor_fault(0, "hwmon/power1_cap").pattern[1:]
    daemon.node.set_sensor(0, "hwmon/power1_cap_default", 3000_000_000)
    with daemon.connect() as sleeper, daemon.connect() as other, cap.open("r+") as file:
        sleeper.call("subscribe")
        for watts in range(1, changes + 1):
            file.seek(0)
            print(f"{watts}000000".zfill(10), file=file, flush=True)
            other.call("health", max_age_ms=0)
        received = 1
        while f"capped at {changes} W" not in str(sleeper.receive()["params"]["problems"]):
            received += 1
    assert received < changes / 2


def test_watch_prints_changes_and_outlasts_a_restart(lab):
    daemon = lab.start("mi210-x8", "--settle", "0")
    text, raw = watch(lab, daemon), watch(lab, daemon, "--json")
    assert text()[0].endswith("generation 1, GPUs: 8, healthy")
    address = daemon.node.remove_card(2).address
    wait_until(lambda: address in "".join(text()))
    assert text()[1].endswith("GPUs: 7, unhealthy")
    daemon.stop()
    instance = lab.start(daemon.node).call("query")["instance"]
    wait_until(lambda: json.loads(raw()[-1])["instance"] == instance)
