"""Files that inspect cannot read: each gives exit code 3 and its cause."""

import json
import os
import resource
import struct
import subprocess
import zlib

import pytest

from codeobj import craft
from codeobj.craft import FIXTURES, HIP, fixture, patch, save
from harness.process import cli
from sim.node import built

MIB = 1 << 20
PLAIN = craft.bundle_for("gfx908", "gfx90a")
PACKED = craft.compressed(PLAIN)
OFFLOAD = craft.offload_binary([("amdgcn-amd-amdhsa", "gfx90a", craft.retarget("gfx90a"))], 1)


def error(path, *options, **how):
    result = cli("inspect", "--json", *options, path, status=3, **how)
    return json.loads(result.stdout)["files"][0]["error"]


UNSUPPORTED = {
    "does not name the kpack": craft.host({".hipFatBinSegment": b"HIPK" + bytes(20)}),
    "in a manifest": craft.kpack_host("lib.so", 1, "../.kpack/lib.kpm"),
    "blanked out": craft.host({".hip_fatbin": bytes(99)}),
    "kpack archive of version 2": b"KPAK\2\0\0\0" + bytes(8),
    "new kind of compression": craft.kpack({}, "brotli"),
    "Windows": b"MZ" + bytes(100),
    "GCC": craft.host({".gnu.offload_lto_.opts": b"\1"}),
    "CUDA": craft.host({".nv_fatbin": b"\1"}),
    "bundle of text": b"\n// " + craft.BUNDLE_MAGIC + b"__START__ hip",
    "thin archive": b"!<thin>\n",
    "version 4": patch(PACKED, 4, "<H", 4),
    "method 2": patch(PACKED, 6, "<H", 2),
    "OffloadBinary of version 3": patch(OFFLOAD, 4, "<I", 3),
    "code object v7": craft.retarget("gfx90a", 7),
    "-flto": fixture("host-lto.o"),
    "32-bit": patch(fixture("host.so"), 4, "B", 1),
    "section table has been removed": patch(fixture("mixed.so"), 40, "<Q", 0),
    "not a code object": craft.bundle([(HIP + "gfx90a", b"something new")]),
    "not ELF": b"#!/bin/sh\n",
}


@pytest.mark.parametrize("words", UNSUPPORTED)
def test_unsupported(words):
    result = cli("inspect", save(UNSUPPORTED[words]), status=3)
    assert "unsupported" in result.stderr and words in result.stderr
    assert "no GPU code" not in result.stdout + result.stderr


def zeros_deflated(mebibytes):
    packer = zlib.compressobj(9)
    first, piece = (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    return first + piece * (mebibytes - 1)


def bomb(declared):
    body = zeros_deflated(2000)
    return b"CCOB" + struct.pack("<HHQQQ", 3, 0, 32 + len(body), declared, 0) + body


def with_metadata(content, **how):
    return craft.code_object(craft.note(content, **how))


def with_yaml(text):
    return with_metadata(text, owner=b"AMD", kind=10)


WIDE_WINDOW = b"\x28\xb5\x2f\xfd\x00\xa8" + bytes(20)
CORRUPT = {
    "the file is empty": b"",
    "ELF header runs past": fixture("host.so")[:30],
    "section table runs past": fixture("partial.so")[:-1],
    "ELF segment runs past": patch(craft.with_kernels(), 96, "<Q", 2**63),
    "ELF note runs past": patch(craft.with_kernels(), 124, "<I", 2**32 - 1),
    "archive member runs past": fixture("static.a")[:-9],
    "entries; the limit is 1024": patch(PLAIN, 24, "<Q", 2**60),
    "entry runs past": patch(PLAIN, 32, "<Q", 2**64 - 1),
    "entry ID has": patch(PLAIN, 48, "<Q", 2**40),
    "overlap": patch(PLAIN, 32, "<QQ", 150, 9000),
    "expected an offload bundle": PLAIN + b"\0\0junk",
    "compressed bundle runs past": PACKED[:-1],
    "ends too soon": craft.compressed(PLAIN, 1)[:-1],
    "holds more than": patch(craft.compressed(PLAIN + bytes(9 * MIB)), 12, "<I", len(PLAIN)),
    "holds less than": patch(PACKED, 12, "<I", len(PLAIN) + 1),
    "zlib: incorrect data check": craft.compressed(PLAIN, method="zlib")[:-1] + b"?",
    "500 times its size": bomb(2000 * MIB),
    "not an offload bundle": bomb(900 * MIB),
    "zstd window": b"CCOB" + struct.pack("<HHIQ", 1, 1, 99, 0) + WIDE_WINDOW,
    "image runs past": patch(OFFLOAD, 64, "<Q", 2**50),
    "smaller than its header": patch(OFFLOAD, 8, "<Q", 0),
    "strings; the limit": patch(OFFLOAD, 48, "<Q", 2**50),
    "metadata is malformed": with_metadata(b"\x81\xaeamdhsa.kernels\xdd\xff\xff\xff\xff"),
    "is malformed": with_metadata(b"\x81\xa1a" + b"\x91" * 100000 + b"\0"),
    "malformed": craft.with_kernels({".name": "k", ".group_segment_fixed_size": "much"}),
    "top-level keys": with_metadata(craft.msgpack({n: n for n in range(1025)})),
    "nests too deeply": with_yaml(b"[" * 100000),
    "directives": with_yaml(b"".join(b"%%TAG !t%d! x\n" % n for n in range(90000)) + b"--- {}"),
    "alias": with_yaml(b"a: &a [x, x]\nb: [*a, *a]"),
    "read over 32 times": craft.host(
        {".data": craft.elf_header(64, 224, 2**40, 64, 0, 64, 0, 0, 64, 9000, 0) * 20000}
    ),
}


@pytest.mark.parametrize("words", CORRUPT)
def test_corrupt(words):
    def small_memory():
        if "sanitize" not in os.environ.get("CFLAGS", ""):
            resource.setrlimit(resource.RLIMIT_AS, (64 * MIB, 64 * MIB))

    path = save(CORRUPT[words])
    assert words in error(path, "--args", "--metadata", preexec_fn=small_memory)


def test_too_many_code_objects():
    many = craft.bundle([("x", b"")] * 1024) * 257
    assert "limit of 262144" in error(save(many))


def test_only_regular_files_are_read(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert "not a regular file" in error(tmp_path / "fifo")
    assert "is a directory" in error(tmp_path)


def test_file_that_shrinks():
    """The output outgrows its pipe, which holds the reader until the file has been cut."""
    path = save(craft.bundle_for("gfx90a") * 2000)
    command = [built("gpuinfo-cli"), "inspect", "--json", "--args", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as process:
        start = process.stdout.read(1)
        os.truncate(path, 100)
        file = json.loads(start + process.stdout.readall())["files"][0]
    assert process.returncode == 3 and "shrank" in file["error"]


def test_a_bad_file_does_not_hide_the_others():
    result = cli("inspect", "--json", "missing", "partial.so", cwd=FIXTURES, status=3)
    bad, good = json.loads(result.stdout)["files"]
    assert "No such file" in bad["error"] and "missing: No such file" in result.stderr
    assert len(good["code_objects"]) == 3
