"""No export keeps a good word that it can no longer vouch for."""

from datetime import datetime, timezone
import signal
import subprocess

import pytest

from harness.process import TIMEOUT, cli, wait_until
from sim import machines
from sim.node import RUNTIME_FAILS, RUNTIME_HANGS, built

NAMESPACE = "gpuinfo.feature.node.kubernetes.io/"
GOOD = {"nfd": f"{NAMESPACE}healthy=true", "prometheus": "gpuinfo_up 1"}
BAD = {"nfd": f"{NAMESPACE}healthy=false", "prometheus": "gpuinfo_up 0"}

both_formats = pytest.mark.parametrize("format", GOOD)


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def wait_for(path, *wanted):
    wait_until(lambda: set(wanted) <= set(lines(path)))


def follow(lab, daemon, format, *args):
    """Returns the follower and its file, once that says that all is well."""
    path = lab.folder() / "export"
    command = [built("gpuinfo-cli"), "export", format, *args, "--follow", "--output", path]
    follower = lab.enter_context(subprocess.Popen(command, env=daemon.env()))
    lab.callback(follower.kill)
    wait_for(path, GOOD[format])
    return follower, path


def start_in_trouble(lab, trouble):
    faults = {"failed": [RUNTIME_FAILS], "hung": [RUNTIME_HANGS]}.get(trouble)
    daemon = lab.start("mi210", "--settle", "1000", faults=faults)
    if trouble == "pending":
        daemon.cli("health")
        daemon.node.add_card(machines.MI210, "0000:43:00.0")
        wait_until(lambda: "healthy" not in daemon.call("health"))
    if trouble == "no daemon":
        daemon.stop()
    return daemon


@pytest.mark.parametrize("trouble", ["failed", "hung", "pending", "no daemon"])
def test_a_failure_leaves_the_old_file_unless_it_says_that_all_is_well(lab, tmp_path, trouble):
    daemon, path = start_in_trouble(lab, trouble), tmp_path / "file"
    # Metrics can describe a node whose GPUs are not known.
    formats = ["slurm-gres", "slurm-node", "nfd"] + ["prometheus"] * (
        trouble in ("hung", "no daemon")
    )
    options = ["--output", path, "--timeout", "0.1" if trouble == "hung" else "20"]
    for format in formats:
        path.write_text("old")
        assert daemon.cli("export", format, *options, status=3).stderr
        assert path.read_text() == "old"
        if format in GOOD:
            path.write_text(f"old\n{GOOD[format]}\n")
            daemon.cli("export", format, *options, status=3)
            assert lines(path)[-1] == BAD[format] and GOOD[format] not in lines(path)


@pytest.mark.parametrize("trouble", ["failed", "pending"])
def test_metrics_tell_of_a_probe_that_failed_or_is_due(lab, trouble):
    text = start_in_trouble(lab, trouble).cli("export", "prometheus").stdout
    assert "gpuinfo_healthy 1" not in text
    assert {"failed": "hsa_init_failed", "pending": "probe_pending"}[trouble] in text


def test_labels_follow_the_gpus(lab):
    daemon = lab.start("mi210-x8", "--settle", "0")
    _, path = follow(lab, daemon, "nfd")
    assert f"{NAMESPACE}count=8" in lines(path)
    daemon.node.remove_card(3)
    wait_for(path, BAD["nfd"], f"{NAMESPACE}count=7")


def test_the_runtime_hangs_after_a_driver_reload(lab):
    daemon = lab.start("mi210", "--settle", "0")
    _, path = follow(lab, daemon, "nfd")
    daemon.node.inject(RUNTIME_HANGS)
    daemon.node.unload_driver()
    wait_for(path, BAD["nfd"])
    daemon.node.load_driver()
    wait_until(lambda: daemon.call("query")["gpus"])
    assert BAD["nfd"] in lines(path)


def test_a_probe_that_is_due_withdraws_the_label(lab):
    daemon = lab.start("mi210", "--settle", "1000")
    _, path = follow(lab, daemon, "nfd")
    daemon.node.add_card(machines.MI210, "0000:43:00.0")
    wait_for(path, BAD["nfd"], f"{NAMESPACE}target=gfx90a")


@both_formats
def test_the_daemon_dies_and_comes_back(lab, format):
    daemon = lab.start("mi210")
    _, path = follow(lab, daemon, format, "--interval", "1000")
    daemon.kill()
    wait_for(path, BAD[format])
    assert "gpuinfo_healthy 1" not in lines(path)
    lab.start(daemon.node)
    wait_for(path, GOOD[format])


@both_formats
def test_the_daemon_hangs_and_goes_on(lab, format):
    daemon = lab.start("mi210")
    _, path = follow(lab, daemon, format, "--interval", "0.1", "--timeout", "1")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        wait_for(path, BAD[format])
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    wait_for(path, GOOD[format])


@both_formats
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_the_follower_is_stopped(lab, served, format, stop):
    inherited = signal.signal(stop, signal.SIG_DFL)
    follower, path = follow(lab, served("mi210"), format)
    signal.signal(stop, inherited)
    follower.send_signal(stop)
    assert follower.wait(TIMEOUT) == -stop
    assert BAD[format] in lines(path) and GOOD[format] not in lines(path)


def test_the_labels_of_a_killed_follower_expire(lab, served):
    started = datetime.now(timezone.utc)
    follower, path = follow(lab, served("mi210"), "nfd")
    follower.kill()
    directive, _, time = lines(path)[0].partition("=")
    expiry = datetime.strptime(time, "%Y-%m-%dT%H:%M:%S%z")
    assert directive == "# +expiry-time" and (expiry - started).total_seconds() > 60
    assert (expiry - datetime.now(timezone.utc)).total_seconds() <= 150


def test_readings_are_renewed_without_an_event(lab):
    daemon = lab.start("mi210")
    _, path = follow(lab, daemon, "prometheus", "--interval", "0.1")
    assert " 87.654\n" not in path.read_text()
    daemon.node.set_sensor(0, "hwmon/temp2_input", 87654)
    wait_until(lambda: " 87.654\n" in path.read_text())


@both_formats
def test_follow_ends_if_it_cannot_start_or_write(served, tmp_path, format):
    path = tmp_path / "file"
    path.write_text(GOOD[format])
    cli("export", format, "--follow", "--socket", tmp_path / "none", "--output", path, status=3)
    assert BAD[format] in lines(path)
    path = tmp_path / "missing/file"
    result = served("mi210").cli("export", format, "--follow", "--output", path, status=3)
    assert f"cannot replace {path}" in result.stderr
