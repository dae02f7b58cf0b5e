"""libgpuinfo as a program meets it: the shared library, its header and its manual."""

import errno
import json
import os
import re
import select
import shlex
import socket
import subprocess
import threading

import pytest

from harness.docs import man_examples
from harness.process import SOURCE, run
from sim.node import build_dir, built
from sim.standin import StandIn

LIBRARY = SOURCE / "client/libgpuinfo"


def compile_program(source, program):
    libs = build_dir() / ".libs"
    flags = shlex.split(os.environ.get("CFLAGS", ""))
    command = [os.environ.get("CC", "cc"), *flags, "-Wall", "-Wextra", "-Werror", f"-I{LIBRARY}"]
    run(*command, source, f"-L{libs}", f"-Wl,-rpath,{libs}", "-lgpuinfo", "-o", program)
    return program


def compile_example(number, folder):
    (folder / "example.c").write_text(man_examples("libgpuinfo.3")[number])
    return compile_program(folder / "example.c", folder / "example")


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return compile_program(
        SOURCE / "tests/system/library-user.c", tmp_path_factory.mktemp("l") / "u"
    )


def test_exports_are_just_the_header():
    declared = set(re.findall(r"^\w.*\b(gpuinfo_\w+)\(", (LIBRARY / "gpuinfo.h").read_text(), re.M))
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
    example = compile_example(1, tmp_path)
    with subprocess.Popen([example], env=daemon.env(), stdout=subprocess.PIPE, bufsize=0) as loop:

        def next_line():
            assert select.select([loop.stdout], [], [], 30)[0]
            return loop.stdout.readline()

        try:
            assert next_line() == b"healthy\n"
            node.remove_card(0)
            assert next_line() == b"unhealthy\n"
            daemon.stop()
            lab.start(node)
            assert next_line() == b"unhealthy\n"
        finally:
            loop.kill()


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


def reply(id, text):
    return b'{"jsonrpc":"2.0","id":%d,%s}\n' % (id, text)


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


def serve_fake(lab, *scripts):
    """Serves one connection for each script: bytes to send, or None to wait for the hang-up."""
    path = lab.folder() / "fake.sock"
    listener = lab.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(str(path))
    listener.listen()

    def serve():
        for script in scripts:
            with listener.accept()[0] as conn:
                request = json.loads(conn.recv(4096))
                for step in script:
                    step = step(request["id"]) if callable(step) else step
                    try:
                        conn.recv(1) if step is None else conn.sendall(step)
                    except ConnectionError:
                        break

    threading.Thread(target=serve, daemon=True).start()
    return {**os.environ, "GPUINFO_SOCKET": str(path)}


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
