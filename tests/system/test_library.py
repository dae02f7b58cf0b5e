"""libgpuinfo as a program meets it: the shared library, its header and its manual."""

import errno
import json
import re

import pytest

from harness.docs import man_examples
from harness.library import LIBRARY, Running, compile_program, reply, serve_fake
from harness.process import SOURCE, run
from sim.node import built
from sim.standin import StandIn


def compile_example(number, folder):
    (folder / "example.c").write_text(man_examples("libgpuinfo.3")[number])
    return compile_program(folder / "example.c", folder)


def functions_in(text):
    return set(re.findall(r"^\w.*\b(gpuinfo_\w+)\(", text, re.M))


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return compile_program(SOURCE / "tests/system/library-user.c", tmp_path_factory.mktemp("user"))


def test_grep_finds_each_definition():
    definitions = "".join(path.read_text() for path in LIBRARY.glob("*.c"))
    assert functions_in((LIBRARY / "gpuinfo.h").read_text()) <= functions_in(definitions)


def test_debian_knows_each_version_node():
    def nodes(path):
        return set(re.findall(r"LIBGPUINFO_[\d.]+", path.read_text()))

    if not (SOURCE / "debian").exists():
        pytest.skip("the tarball has no packaging")
    assert nodes(SOURCE / "debian/libgpuinfo0.symbols") == nodes(LIBRARY / "libgpuinfo.sym")


def test_exports_are_just_the_header():
    declared = functions_in((LIBRARY / "gpuinfo.h").read_text())
    symbols = run("nm", "-D", "--defined-only", built(".libs/libgpuinfo.so")).stdout
    assert set(re.findall(r" T (\w+)@@LIBGPUINFO_", symbols)) == declared
    assert len(re.findall(r" [TDB] ", symbols)) == len(declared)


def test_neither_prints_nor_exits_nor_signals():
    imports = run("nm", "-D", "--undefined-only", built(".libs/libgpuinfo.so")).stdout
    forbidden = {
        "printf",
        "fprintf",
        "puts",
        "fputs",
        "fwrite",
        "exit",
        "abort",
        "signal",
        "sigaction",
    }
    assert not forbidden & set(re.findall(r" U (\w+)", imports))
    needed = re.findall(
        r"NEEDED +lib(\w+)", run("objdump", "-p", built(".libs/libgpuinfo.so")).stdout
    )
    assert set(needed) - {"asan", "ubsan", "tsan"} == {"c", "jansson"}


def test_manual_example_lists_gpus(served, tmp_path):
    output = run(compile_example(0, tmp_path), env=served("mi210-x8").env()).stdout
    assert output == "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack- 1024\n" * 8


def test_manual_example_follows_health_across_a_restart(lab, tmp_path):
    node = lab.boot("mi210-x8")
    daemon = lab.start(node)
    loop = Running(lab, compile_example(1, tmp_path), env=daemon.env())
    assert loop.next_line() == "healthy"
    node.remove_card(0)
    assert loop.next_line() == "unhealthy"
    daemon.stop()
    lab.start(node)
    assert loop.next_line() == "unhealthy"


def test_getters_give_what_the_json_has(lab, user):
    daemon = lab.start(lab.boot("mi300x-cpx", standin=StandIn(minor_version=15)))
    gpu = daemon.call("query")["gpus"][9]
    keys = "name target_id vendor product_name uuid pci_address render_node index partition"
    keys += " numa_node compute_units wavefront_size vram_bytes xgmi_hive"
    expected = [gpu[key] for key in keys.split()]
    for isa in gpu["isas"]:
        expected += [isa["name"], int(isa["generic"]), int(isa["fast_f16"])]
        expected += [isa["workgroup_max_size"], *isa["workgroup_max_dim"], isa["grid_max_size"]]
        expected += [*isa["grid_max_dim"], isa["fbarrier_max_size"], *isa["machine_models"]]
        expected += isa["profiles"] + isa["default_rounding_modes"]
        expected += isa["base_profile_rounding_modes"]
    assert len(gpu["isas"]) == 2
    lines = run(user, "getters", "index=9", env=daemon.env()).stdout.splitlines()
    assert lines == [str(value) for value in expected]


def test_match_and_pick_go_by_the_calling_process(served, user):
    env = served("mi210-x8").env(HSA_XNACK="1", ROCR_VISIBLE_DEVICES="1,4,5,6")
    assert run(user, "match", "gfx90a:xnack+", env=env).stdout == "yes 4\nno 8\n"
    assert run(user, "pick", env=env).stdout == "5,6\n"


def test_typed_call_names_a_mistake(served, user):
    result = run(user, "getters", "nmae=x", env=served("mi210").env(), status=1)
    assert result.stdout.startswith(f"{-errno.EINVAL} ") and "did you mean 'name'" in result.stdout


GOOD = b'"result":{"a":1}'
BAD_DAEMONS = {
    "stalls": ([None], errno.ETIMEDOUT),
    "stalls in mid-reply": ([b'{"jsonrpc":"2.0","id":1,"res', None], errno.ETIMEDOUT),
    "dies": ([], errno.ECONNRESET),
    "dies in mid-reply": ([b'{"jsonrpc":"2.0","id":1,"result":{'], errno.ECONNRESET),
    "talks garbage": ([b"\xff\x00 hello\n"], errno.EPROTO),
    "sends an empty line": ([b"\n"], errno.EPROTO),
    "answers another request": ([reply(7, GOOD)], errno.EPROTO),
    "sends neither result nor error": ([reply(1, b'"x":1')], errno.EPROTO),
    "sends a malformed error": ([reply(1, b'"error":3')], errno.EPROTO),
    "never ends its line": ([b"x" * (1 << 20)] * 40, errno.EPROTO),
    "is busy": ([b'{"id":null,"error":{"code":-32002,"message":"full"}}\n'], errno.EBUSY),
}


@pytest.mark.parametrize("how", BAD_DAEMONS)
def test_bad_daemon_gives_an_error_and_the_client_recovers(lab, user, how):
    script, error = BAD_DAEMONS[how]
    attempts = [script] * (2 if error == errno.ECONNRESET else 1)
    env = serve_fake(lab, *attempts, [lambda id: reply(id, GOOD)])
    timeout_ms = "300" if error == errno.ETIMEDOUT else "20000"
    first, second = run(user, "twice", timeout_ms, env=env).stdout.splitlines()
    assert first.startswith(f"{-error} ") and second == '0 {"a":1}'


def test_reconnects_once_and_takes_any_layout(lab, user):
    def loose(id):
        return json.dumps({"result": {"a": 2}, "id": id, "jsonrpc": "2.0"}).encode() + b"\r\n"

    env = serve_fake(lab, [lambda id: reply(id, GOOD)], [loose])
    assert run(user, "twice", "20000", env=env).stdout == '0 {"a":1}\n0 {"a":2}\n'
