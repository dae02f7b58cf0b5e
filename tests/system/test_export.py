"""gpuinfo-cli export. tests/integration gives the same files to Slurm and Kubernetes."""

import json
import re

import pytest

from harness import docs
from harness.process import cli, run
from sim import machines
from sim.hardware import Machine
from sim.node import built
from sim.standin import StandIn

FORMATS = ["slurm-gres", "slurm-node", "nfd", "prometheus"]
SLURM = FORMATS[:2]
NAMESPACE = "gpuinfo.feature.node.kubernetes.io/"


def gres(text):
    first, *lines = text.splitlines()
    assert first == "AutoDetect=off"
    return [dict(word.split("=") for word in line.split()) for line in lines]


def labels(text):
    return dict(line.removeprefix(NAMESPACE).split("=") for line in text.splitlines())


def saved(daemon, **changes):
    return json.dumps(daemon.call("query") | changes) + "\n"


def export_saved(text, *args, **options):
    return cli("export", *args, "--from", "-", input=text, **options)


def test_gres_follows_the_runtimes_order_with_xgmi_links(served):
    daemon = served("mi210-x8")
    lines = gres(daemon.cli("export", "slurm-gres", env={"ROCR_VISIBLE_DEVICES": "1"}).stdout)
    assert [line["File"] for line in lines] == [gpu.render_node for gpu in daemon.node.gpus]
    assert lines[5] == {
        "Name": "gpu",
        "Type": "gfx90a",
        "File": "/dev/dri/renderD133",
        "Links": "0,0,0,0,1,-1,1,1",
        "Flags": "amd_gpu_env",
    }


def test_partitions_of_one_gpu_are_the_best_linked(served):
    lines = gres(served("gfx90a-cpx").cli("export", "slurm-gres").stdout)
    assert len(lines) == 63
    assert lines[9]["Links"].split(",") == ["1"] * 8 + ["16", "-1"] + ["16"] * 6 + ["1"] * 47


def test_links_without_a_bandwidth_rank_by_distance(served):
    """A real MI300X in CPX mode reports these two kinds."""
    inventory = served("gfx90a-cpx").call("query")
    inventory["links"]["kinds"] = [
        {"symbol": "X", "type": "xgmi", "weight": 13, "bandwidth_mb_s": 819200},
        {"symbol": "Y", "type": "xgmi", "weight": 41},
    ]
    lines = gres(export_saved(json.dumps(inventory), "slurm-gres").stdout)
    assert lines[0]["Links"].split(",") == ["-1"] + ["2"] * 7 + ["1"] * 55


@pytest.mark.parametrize("format", SLURM)
@pytest.mark.parametrize(
    "machine, options, cure",
    [
        ("gfx90a,gfx1030,gfx90a", [], "ConstrainDevices=yes"),
        ("mixed", [], "--include-unsupported"),
        ("mixed", ["--constrain-devices"], "even with ConstrainDevices"),
        ("apu", [], "no GPU is usable"),
    ],
)
def test_refuses_where_a_job_would_get_another_gpu(served, format, machine, options, cure):
    result = served(machine).cli("export", format, *options, status=1)
    assert result.stdout == "" and cure in result.stderr


def test_links_move_with_their_gpus(lab):
    first, last = machines.cards(machines.MI210, "01 03", hive=1)
    daemon = lab.start(lab.boot(Machine([first, *machines.cards(machines.RX_6600, "02"), last])))
    lines = gres(daemon.cli("export", "slurm-gres", "--constrain-devices").stdout)
    assert [(line["File"][-3:], line["Links"]) for line in lines] == [
        ("128", "-1,1,0"),
        ("130", "1,-1,0"),
        ("129", "0,0,-1"),
    ]
    node = daemon.cli("export", "slurm-node", "--constrain-devices").stdout
    assert node.startswith("Gres=gpu:gfx90a:2,gpu:gfx1032:1 ")


def test_an_unusable_gpu_at_the_end_is_left_out_with_a_warning(served):
    result = served("gfx90a,gfx1201").cli("export", "slurm-gres")
    assert [line["Links"] for line in gres(result.stdout)] == ["-1"]
    assert "does not know gfx1201" in result.stderr


def test_node_without_gpus(served):
    for format in SLURM:
        assert served("no-gpu").cli("export", format).stdout == ""
    assert labels(served("no-gpu").cli("export", "nfd").stdout)["count"] == "0"


def test_gpus_without_a_driver_are_not_taken_for_none(lab):
    node = lab.boot("mi210")
    node.unload_driver()
    daemon = lab.start(node)
    assert "modprobe" in daemon.cli("export", "slurm-gres", status=3).stderr
    assert labels(daemon.cli("export", "nfd").stdout)["healthy"] == "false"


def test_a_host_without_rocm_is_described_from_the_driver(lab, served):
    bare, full = lab.start("mi210-x8", HSA_RUNTIME_LIB="/nonexistent"), served("mi210-x8")

    def both(format):
        return [daemon.cli("export", format).stdout for daemon in (bare, full)]

    assert len(set(both("slurm-gres"))) == 1
    without, with_rocm = both("slurm-node")
    assert without == with_rocm.replace("gfx90a_xnack_off,", "")
    without, with_rocm = map(labels, both("nfd"))
    assert without == {name: value for name, value in with_rocm.items() if "xnack" not in name}
    assert "\ngpuinfo_healthy 1\n" in both("prometheus")[0]


def test_a_saved_inventory_without_a_verdict_gives_no_healthy_label(served):
    inventory = served("mi210").call("query")
    del inventory["healthy"]
    found = labels(export_saved(json.dumps(inventory), "nfd").stdout)
    assert found["target"] == "gfx90a" and "healthy" not in found


def test_refuses_gpus_without_render_nodes(served):
    inventory = served("mi210").call("query")
    del inventory["gpus"][0]["render_node"]
    assert "no render node" in export_saved(json.dumps(inventory), "slurm-gres", status=1).stderr


# Each layout gives the CPUs of each socket's cores, then those of each NUMA node.
LAYOUTS = {
    "siblings last": ([["0,4", "1,5"], ["2,6", "3,7"]], ["0-1,4-5", "2-3,6-7"]),
    "siblings adjacent": ([["0-1", "2-3"], ["4-5", "6-7"]], ["0-3", "4-7"]),
    "sockets interleaved": ([["0,4", "2,6"], ["1,5", "3,7"]], ["0,2,4,6", "1,3,5,7"]),
    "four NUMA nodes": ([["0,4", "1,5"], ["2,6", "3,7"]], ["0,4", "1,5", "2,6", "3,7"]),
    "interleaved, four": ([["0,4", "2,6"], ["1,5", "3,7"]], ["0,4", "1,5", "2,6", "3,7"]),
}


def write_layout(root, sockets, numa_nodes):
    def write(name, text):
        path = root / "sys/devices/system" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")

    write("cpu/online", "0-7")
    write("node/online", f"0-{len(numa_nodes) - 1}")
    for number, cpus in enumerate(numa_nodes):
        write(f"node/node{number}/cpulist", cpus)
    for cores in sockets:
        package = sorted(re.findall(r"\d", ",".join(cores)))
        for core in cores:
            for cpu in re.findall(r"\d", core):
                write(f"cpu/cpu{cpu}/topology/thread_siblings_list", core)
                write(f"cpu/cpu{cpu}/topology/core_siblings_list", ",".join(package))


@pytest.mark.parametrize(
    "layout, local_cpus, unit, cores",
    [
        ("siblings last", "2-3,6-7", "socket", "2-3"),
        ("siblings adjacent", "4-7", "socket", "2-3"),
        ("sockets interleaved", "0,2,4,6", "socket", "0-1"),
        ("sockets interleaved", "1,3,5,7", "numa", "2-3"),
        ("four NUMA nodes", "3,7", "socket", "2-3"),
        ("four NUMA nodes", "3,7", "numa", "3-3"),
        ("interleaved, four", "1,5", "numa", "2-2"),
        ("siblings last", "0-7", "socket", None),
    ],
)
def test_cores_are_a_whole_socket_in_logical_numbers(lab, layout, local_cpus, unit, cores):
    node = lab.boot("mi210", standin=StandIn())
    node.set_sensor(0, "local_cpulist", local_cpus)
    write_layout(node.root, *LAYOUTS[layout])
    (line,) = gres(lab.start(node).cli("export", "slurm-gres", "--cores", unit).stdout)
    assert line.get("Cores") == cores


def test_cores_are_never_guessed(lab):
    daemon = lab.start("mi210")
    result = export_saved(saved(daemon), "slurm-gres", "--cores", "socket", status=2)
    assert "run it on the node" in result.stderr
    (daemon.node.root / "sys/devices/system/cpu/cpu3/topology/core_siblings_list").unlink()
    assert "cpu3" in daemon.cli("export", "slurm-gres", "--cores", "socket", status=3).stderr


def test_nfd_example_in_the_guide(served):
    env = served("mi210-x8").env()
    env["PATH"] = f"{built('gpuinfo-cli').parent}:{env['PATH']}"
    session = docs.example("kubernetes.md", "$ gpuinfo-cli")
    docs.replay(session, lambda command: run("sh", "-c", command, env=env))


def test_nfd_on_partitions(served):
    found = labels(served("mi300x-cpx", "6.3.3").cli("export", "nfd").stdout)
    expected = {"count": "63", "physical-count": "8", "vram-gib": "24", "family": "gfx9-4-generic"}
    expected |= {"compute-partition": "CPX", "memory-partition": "NPS1", "target": "gfx942"}
    assert expected.items() <= found.items()


def test_nfd_on_a_mixed_node_claims_only_what_holds_for_every_gpu(served):
    found = labels(served("mixed").cli("export", "nfd").stdout)
    assert {name: value for name, value in found.items() if "." not in name} == {
        "healthy": "false",
        "mixed": "true",
        "count": "2",
        "physical-count": "2",
        "vram-gib": "8",
    }
    assert found["gfx906.vram-gib"] == "16" and found["gfx1032.family"] == "gfx10-3-generic"
    assert "gfx950.count" not in found


def test_nfd_expect(served):
    assert labels(served("mi210").cli("export", "nfd", "--expect=2").stdout)["healthy"] == "false"


def test_prometheus_has_readings_only_from_the_daemon(served):
    live = served("mi210").cli("export", "prometheus").stdout
    assert "\ngpuinfo_up 1\n" in live and "celsius" in live
    still = export_saved(saved(served("mi210")), "prometheus").stdout
    assert "gfx90a" in still and "celsius" not in still


@pytest.mark.parametrize("format", FORMATS[:3])
def test_saved_inventory_gives_the_same(served, format):
    daemon = served("mi210-x8")
    assert export_saved(saved(daemon), format.upper()).stdout == daemon.cli("export", format).stdout


def test_many_hosts_fold(served):
    big, small, none = served("mi210-x8"), served("mi210"), served("no-gpu")
    hosts = {"n2.example.org": big, "n10": big, "n1": big, "s1x": small, "s2x": small, "c": none}
    stream = "".join(saved(daemon, hostname=name) for name, daemon in hosts.items())
    lines = export_saved(stream * 2, "slurm-node").stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [
        ["NodeName=n[1-2,10]", "Gres=gpu:gfx90a:8"],
        ["NodeName=s1x,s2x", "Gres=gpu:gfx90a:1"],
    ]
    lines = export_saved(stream, "slurm-gres").stdout.splitlines()
    alone = big.cli("export", "slurm-gres").stdout.splitlines()
    assert lines[:9] == [f"NodeName=n[1-2,10] {line}" for line in alone]


@pytest.mark.parametrize(
    "machine, hostname, status, cause",
    [
        ("mixed", "odd", 1, "odd: jobs would get the wrong GPU"),
        ("mi210-x8", "n1.other", 3, "would call it n1, as it does n1;"),
        ("mi210", "n1.rack2", 3, "n1.rack2: Slurm would call it n1"),
        ("mi210", "x\nInclude /etc/passwd", 3, "no such node name"),
        ("mi210", "default", 3, "no such node name"),
        ("mi210", "", 3, "no such node name"),
    ],
)
def test_one_bad_host_is_named_and_keeps_the_old_file(
    served, tmp_path, machine, hostname, status, cause
):
    good = served("mi210")
    stream = saved(good, hostname="n1") + saved(served(machine), hostname=hostname)
    stream += saved(good, hostname="n2")
    result = export_saved(stream, "slurm-node", status=status)
    assert re.fullmatch(r"NodeName=n\[1-2\] .*\n", result.stdout) and cause in result.stderr
    (tmp_path / "old").write_text("old")
    export_saved(stream, "slurm-node", "--output", tmp_path / "old", status=status)
    assert (tmp_path / "old").read_text() == "old"


@pytest.mark.parametrize("format", ["htcondor", "nfd", "prometheus"])
def test_many_hosts_make_no_sense(served, format):
    result = export_saved(
        saved(served("mi210")) + saved(served("mi210"), hostname="n2"), format, status=2
    )
    assert result.stdout == "" and "describes one node" in result.stderr


@pytest.mark.parametrize(
    "args, message",
    [
        ("", "name a format: slurm-gres, slurm-node, htcondor, nfd, prometheus, cdi"),
        ("slurm-gress", "did you mean 'slurm-gres'"),
        ("nfd out.txt", "use --output"),
        ("nfd --cores socket", "--cores does not apply"),
        ("slurm-gres --cores 0-7", "--cores takes socket"),
        ("nfd --follow --from x", "--follow needs the daemon"),
        ("prometheus --interval 5", "--interval needs --follow"),
        ("slurm-node --from x --output= y", "needs a file name"),
        ("nfd --output=", "needs a file name"),
    ],
)
def test_usage(served, args, message):
    assert message in served("mi210").cli("export", *args.split(), status=2).stderr


@pytest.mark.parametrize("format", ["slurm-gres", "slurm-node", "nfd"])
@pytest.mark.parametrize("machine", ["mi210-x8", "gfx90a-cpx", "gfx1030,gfx1031,gfx906:sramecc+"])
def test_daemon_is_asked_for_every_field_that_a_format_reads(served, machine, format):
    daemon = served(machine)
    saved = daemon.cli("query", "--json").stdout
    whole = daemon.cli("export", format, "--from", "-", input=saved).stdout
    assert daemon.cli("export", format).stdout == whole


def test_htcondor(served):
    result = served("mixed").cli("export", "htcondor")
    detected, *gpus = result.stdout.splitlines()
    assert detected == 'DetectedGPUs="0, 2"' and "only 2 of the 4" in result.stderr
    assert gpus[0].startswith('GPU0=[ id="0"; GfxTarget="gfx906";') and len(gpus) == 2
    assert " GlobalMemoryMb=16384;" in gpus[0] and gpus[1].endswith(" Capability=10.3; ]")
    assert served("no-gpu").cli("export", "htcondor").stdout == "DetectedGPUs=0\n"
