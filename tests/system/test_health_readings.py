"""The verdict on what the GPUs' sensors and counters show. No client has to ask for them."""

import errno
import time

import pytest

from harness.health import PERIOD, QUICK, becomes, restart, start_healthy, stays, summarise, verdict
from harness.process import wait_until


def sensor(name, value):
    return lambda node: node.set_sensor(0, name, value)


def metrics(**values):
    return lambda node: node.set_metrics(0, **values)


def bad_pages(states):
    def change(node):
        node.machine.bad_page_threshold = 10
        node.set_bad_pages(0, states)

    return change


def wait_for_samples(daemon, count=3):
    """Lets the sampler take some, without causing any."""

    def begun_at():
        return time.monotonic() - daemon.call("status", max_age_ms=600000)["age_ms"] / 1000

    start = time.monotonic()
    wait_until(lambda: begun_at() > start + count * PERIOD)


def status_of(problem):
    return 1 if problem.startswith("error") else 0


# The cause, its cure, the problem, and part of its message.
CONDITIONS = {
    "empty count": (
        sensor("ras/umc_err_count", b""),
        sensor("ras/umc_err_count", "ue: 0\nce: 0"),
        "warning ecc_unreadable",
        "ras/umc_err_count",
    ),
    "garbled count": (
        sensor("ras/gfx_err_count", "ue: x\nce: 0"),
        sensor("ras/gfx_err_count", "ue: 0\nce: 0"),
        "warning ecc_unreadable",
        "ras/gfx_err_count",
    ),
    "heat": (
        sensor("hwmon/temp2_input", 114000),
        sensor("hwmon/temp2_input", 60000),
        "error too_hot",
        "reached 114 C",
    ),
    "narrow link": (
        sensor("current_link_width", 4),
        sensor("current_link_width", 16),
        "warning pcie_degraded",
        "GT/s x4, though",
    ),
    "slow link": (
        sensor("current_link_speed", "2.5 GT/s PCIe"),
        sensor("current_link_speed", "32.0 GT/s PCIe"),
        "warning pcie_degraded",
        "runs at 2.5 GT/s",
    ),
    "cap": (
        sensor("hwmon/power1_cap", 100_000_000),
        sensor("hwmon/power1_cap", 750_000_000),
        "warning power_cap_lowered",
        "capped at 100 W",
    ),
    "pending page": (bad_pages("RP"), bad_pages("RR"), "warning bad_pages", "wait to be retired"),
    "pages near": (bad_pages("R" * 9), bad_pages("R" * 8), "warning bad_pages", "near its limit"),
    "pages at": (bad_pages("R" * 10), bad_pages("R"), "error bad_pages_limit", "limit is 10"),
    "failed page": (bad_pages("RF"), bad_pages("RR"), "error bad_pages_limit", "failed to retire"),
}


@pytest.fixture
def card(lab):
    """A healthy daemon with one GPU that has all of an MI300's files."""
    node = lab.boot("gfx90a-spx")
    del node.machine.cards[1:]
    node.sync()
    return start_healthy(lab, node)


@pytest.mark.parametrize("name", CONDITIONS)
def test_condition_stands_while_it_is_so(lab, card, name):
    cause, cure, expected, mention = CONDITIONS[name]
    cause(card.node)
    [problem] = becomes(card, status_of(expected), expected)
    address = card.node.machine.cards[0].address
    assert address in problem["message"] and mention in problem["message"]
    assert (problem["gpus"], problem["pci_address"]) == ([0], address)
    daemon = restart(lab, card)
    assert daemon.call("health")["problems"] == [problem], "from the first answer on"
    cure(daemon.node)
    becomes(daemon, 0)


DAMAGE = {
    "uncorrectable": (
        sensor("ras/umc_err_count", "ue: 7\nce: 0"),
        sensor("ras/umc_err_count", "ue: 0\nce: 0"),
        "error ecc_errors_rose",
    ),
    "deferred": (
        sensor("ras/umc_err_count", "ue: 0\nce: 0\nde: 40"),
        sensor("ras/umc_err_count", "ue: 0\nce: 0\nde: 0"),
        "warning ecc_deferred",
    ),
    "poison": (
        lambda node: node.set_ras_events(0, used=1),
        lambda node: node.set_ras_events(0),
        "warning ecc_deferred",
    ),
    "fatal": (
        lambda node: node.set_ras_events(0, fatal=1),
        lambda node: node.set_ras_events(0),
        "error ras_fatal",
    ),
    "link": (
        metrics(xgmi_link_status=[None, 1, 0, 1, 1, 1, 1, 1]),
        metrics(xgmi_link_status=[None, 1, 1, 1, 1, 1, 1, 1]),
        "error xgmi_link_down",
    ),
    "reset": (
        lambda node: node.set_coredump(0, "devcd1"),
        lambda node: node.set_coredump(0, None),
        "warning gpu_reset",
    ),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_outlasts_its_sign_and_a_restart(lab, card, name):
    cause, undo, expected = DAMAGE[name]
    cause(card.node)
    [problem] = becomes(card, status_of(expected), expected)
    undo(card.node)
    daemon = restart(lab, card)
    assert daemon.call("health")["problems"] == [problem]
    daemon.call("clear")
    assert verdict(daemon) == (0, [])


@pytest.mark.parametrize("name", DAMAGE)
def test_cleared_damage_stays_cleared_while_its_sign_does(lab, card, name):
    cause, _, expected = DAMAGE[name]
    cause(card.node)
    becomes(card, status_of(expected), expected)
    card.call("clear")
    stays(restart(lab, card), 0, periods=8)


@pytest.mark.parametrize("file", ["umc_err_count", "aca_umc"])
def test_errors_from_before_the_daemon(lab, file):
    node = lab.boot("mi210")
    node.set_sensor(0, "ras/umc_err_count", None)
    node.set_sensor(0, f"ras/{file}", "ue: 5\nce: 900000\nde: 0")
    daemon = lab.start(node, *QUICK)
    assert daemon.call("query")["healthy"] is False, "even the first answer has them"
    assert verdict(daemon) == (1, ["error ecc_errors_earlier"])
    daemon.call("clear")
    node.set_sensor(0, f"ras/{file}", "ue: 7\nce: 900000\nde: 0")
    assert "rose by 2;" in becomes(daemon, 1, "error ecc_errors_rose")[0]["message"]


def test_errors_after_the_counters_were_reset(card):
    card.node.set_sensor(0, "ras/umc_err_count", "ue: 5\nce: 0")
    becomes(card, 1, "error ecc_errors_rose")
    card.call("clear")
    card.node.set_sensor(0, "ras/umc_err_count", "ue: 1\nce: 0")
    becomes(card, 1, "error ecc_errors_rose")


@pytest.mark.parametrize(
    "cause, code",
    [
        (sensor("ras/umc_err_count", "ue: 0\nce: 5000"), "ecc_correctable_rate"),
        (metrics(pcie_replay_count_acc=100000), "pcie_errors"),
        (lambda node: node.set_aer(0, "correctable", 500), "pcie_errors"),
        (lambda node: node.set_aer(0, "nonfatal", 1), "pcie_errors"),
    ],
)
def test_errors_that_come_fast(card, cause, code):
    cause(card.node)
    wait_until(lambda: code in [event["code"] for event in card.call("events")["events"]])
    assert card.call("health")["healthy"]


def test_throttling_for_heat_warns_and_for_power_does_not(lab):
    daemon = start_healthy(lab, "mi210")
    daemon.node.set_metrics(0, indep_throttle_status=1 << 0)
    stays(daemon, 0)
    daemon.node.set_metrics(0, indep_throttle_status=1 << 34)
    becomes(daemon, 0, "warning thermal_throttling")
    daemon.node.set_metrics(0, indep_throttle_status=0)
    becomes(daemon, 0)


def test_throttling_that_only_counters_show(lab):
    node = lab.boot("gfx90a-spx")
    del node.machine.cards[1:]
    node.sync()
    daemon = start_healthy(lab, node, "--interval", "0.25")

    def is_reported():
        node.advance_metrics(0, seconds=1, thermal=0.5)
        return summarise(daemon.call("health")) == ["warning thermal_throttling"]

    wait_until(is_reported, 120)
    becomes(daemon, 0)


def test_radeon_may_slow_its_link_only_when_idle(lab):
    daemon = start_healthy(lab, "gfx1030")
    daemon.node.set_sensor(0, "current_link_speed", "2.5 GT/s PCIe")
    stays(daemon, 0)
    daemon.node.set_sensor(0, "gpu_busy_percent", 99)
    becomes(daemon, 0, "warning pcie_degraded")


def test_card_in_a_narrow_slot_is_not_degraded(card):
    card.node.set_sensor(0, "slot/max_link_width", 8)
    card.node.set_sensor(0, "current_link_width", 8)
    wait_for_samples(card)
    assert verdict(card) == (0, [])


@pytest.mark.parametrize("action", [errno.EIO, "block"])
def test_one_failed_or_slow_read_warns(lab, action):
    daemon = lab.start("mi210", "--interval", "600")
    assert verdict(daemon) == (0, [])
    fault = daemon.node.sensor_fault(0, "hwmon/temp1_input", action)
    daemon.node.inject(fault)
    for _ in range(15):
        assert verdict(daemon) == (0, ["warning sensor_read_failed"]), "asking does not add to it"
    daemon.node.withdraw(fault)
    wait_until(lambda: verdict(daemon) == (0, []))


@pytest.mark.parametrize("action, mention", [("block", "hang"), (errno.EIO, "Input/output error")])
def test_unresponsive_gpu_outlasts_a_restart(lab, action, mention):
    daemon = start_healthy(lab, "mi210")
    faults = [daemon.node.sensor_fault(0, name, action) for name in ("hwmon/*", "*_busy_percent")]
    daemon.node.inject(*faults)
    expected = ["error gpu_unresponsive", "warning sensor_read_failed"]
    assert mention in becomes(daemon, 1, *expected)[0]["message"]
    daemon = restart(lab, daemon)
    assert verdict(daemon) == (1, expected)
    daemon.node.withdraw(*faults)
    becomes(daemon, 0)


def test_gpu_that_has_never_been_read_is_not_healthy(lab):
    node = lab.boot("mi210")
    node.set_sensor(0, "ras/umc_err_count", "ue: 5\nce: 0")
    slow = node.sensor_fault(0, "ras/umc_err_count")
    node.inject(slow)
    daemon = lab.start(node, "--interval", "600")
    assert verdict(daemon) == (3, ["warning gpu_not_read", "warning sensor_read_failed"])
    node.withdraw(slow)
    wait_until(lambda: verdict(daemon) == (1, ["error ecc_errors_earlier"]))


@pytest.mark.parametrize("state", ["resuming", "suspending"])
def test_gpu_that_is_stuck_between_power_states(lab, state):
    daemon = start_healthy(lab, "gfx1030")
    daemon.node.set_sensor(0, "power/runtime_status", state)
    assert f"stuck in {state}" in becomes(daemon, 1, "error gpu_unresponsive")[0]["message"]
    daemon.node.set_sensor(0, "power/runtime_status", "suspended")
    becomes(daemon, 0)


@pytest.mark.parametrize("name, value", [("temp2_input", 0), ("temp2_crit", b"")])
def test_heat_does_not_end_because_its_sensor_fails(card, name, value):
    card.node.set_sensor(0, "hwmon/temp2_input", 114000)
    becomes(card, 1, "error too_hot")
    card.node.set_sensor(0, f"hwmon/{name}", value)
    wait_for_samples(card)
    assert "error too_hot" in verdict(card)[1]


def test_no_client_speeds_up_the_ras_counters(lab):
    daemon = lab.start("mi210", "--interval", "600")
    assert verdict(daemon) == (0, [])
    daemon.node.set_sensor(0, "ras/umc_err_count", "ue: 1\nce: 0")
    for _ in range(20):
        assert daemon.call("health", max_age_ms=0)["healthy"]
    daemon.node.set_ras_events(0, created=1)
    assert verdict(daemon) == (1, ["error ecc_errors_rose", "warning ecc_deferred"])


def test_sampler_leaves_an_idle_radeon_alone(lab):
    node = lab.boot("gfx1030")
    node.allow_suspend(0, delay_ms=600000)
    daemon = start_healthy(lab, node)
    trap = node.sensor_fault(0, "gpu_busy_percent", "crash")
    node.inject(trap)
    node.set_coredump(0, "devcd1")
    becomes(daemon, 0, "warning gpu_reset")
    node.withdraw(trap)
    assert "busy_percent" in daemon.call("status")["gpus"][0], "a client still gets its readings"


def test_files_that_fail_at_first_are_read_again(lab):
    node = lab.boot("gfx90a-spx")
    keys = "compute_partition_mode", "numa_node", "vbios"
    faults = [
        node.sensor_fault(1, "current_compute_partition", errno.EBUSY),
        node.sensor_fault(2, "current_compute_partition", "block"),
    ]
    node.inject(*faults)
    daemon = lab.start(node, *QUICK)

    def lacking():
        return [g["index"] for g in daemon.call("query")["gpus"] if not all(k in g for k in keys)]

    assert lacking() == [1, 2]
    node.withdraw(*faults)
    wait_until(lambda: not lacking())
    node.inject(*faults)
    node.remove_card(7)
    wait_until(lambda: len(daemon.call("query")["gpus"]) == 7)
    assert not lacking(), "what was once read is kept"
