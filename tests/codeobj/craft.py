"""Files that no compiler would write: odd, damaged, or just very many."""

import atexit
import ctypes
import hashlib
import os
from pathlib import Path
import struct
import tempfile
from typing import Any, Sequence
import zlib

FIXTURES = Path(__file__).parent / "fixtures"
SAMPLES = Path(
    os.environ.get("GPUINFO_TEST_SAMPLES", FIXTURES / "../../../../shared/codeobj/samples")
)
SAVED = tempfile.TemporaryDirectory(prefix="gpuinfo-")
atexit.register(SAVED.cleanup)
BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
HIP = "hipv4-amdgcn-amd-amdhsa--"
MACHS = {
    name: int(number, 16)
    for name, number in (
        pair.split("=")
        for pair in """
            gfx700=22 gfx803=2a gfx900=2c gfx902=2d gfx906=2f gfx908=30 gfx90a=3f gfx90c=32
            gfx940=40 gfx941=4b gfx942=4c gfx950=4f gfx1010=33 gfx1012=35 gfx1013=42 gfx1030=36
            gfx1032=38 gfx1035=3d gfx1036=45 gfx1100=41 gfx1101=46 gfx1103=44 gfx1150=43
            gfx1151=4a gfx1152=55 gfx1153=58 gfx1200=48 gfx1201=4e gfx9-generic=51
            gfx9-4-generic=5f gfx10-1-generic=52 gfx10-3-generic=53 gfx11-generic=54
            gfx12-generic=59
        """.split()
    )
}


def fixture(name: str) -> bytes:
    return (FIXTURES / name).read_bytes()


def save(data: bytes) -> Path:
    """A new file that lasts until the tests end."""
    with tempfile.NamedTemporaryFile(dir=SAVED.name, delete=False) as file:
        file.write(data)
    return Path(file.name)


def patch(data: bytes, offset: int, layout: str, *values: int) -> bytes:
    changed = bytearray(data)
    struct.pack_into(layout, changed, offset, *values)
    return bytes(changed)


def elf_flags(target: str, version: int) -> int:
    processor, *features = target.split(":")
    flags = MACHS[processor] | (1 << 24 if "generic" in processor else 0)
    v3 = {"xnack+": 0x100, "sramecc+": 0x200}
    v4 = {"xnack-": 0x200, "xnack+": 0x300, "sramecc-": 0x800, "sramecc+": 0xC00}
    return flags | sum((v3 if version == 3 else v4).get(feature, 0) for feature in features)


def retarget(target: str, version: int = 4, data: bytes | None = None) -> bytes:
    """A loadable code object whose header says so. Its kernels are wave64, which all GPUs run."""
    data = patch(data or fixture("v4-gfx90a.hsaco"), 8, "B", version - 2)
    return patch(data, 48, "<I", elf_flags(target, version))


def msgpack(value: Any) -> bytes:
    if value is None or isinstance(value, bool):
        return {None: b"\xc0", False: b"\xc2", True: b"\xc3"}[value]
    if isinstance(value, int):
        return struct.pack(">Bq", 0xD3, value) if value < 0 else struct.pack(">BQ", 0xCF, value)
    if isinstance(value, float):
        return struct.pack(">Bd", 0xCB, value)
    if isinstance(value, str):
        text = value.encode(errors="surrogateescape")
        return struct.pack(">BI", 0xDB, len(text)) + text
    if isinstance(value, bytes):
        return struct.pack(">BI", 0xC6, len(value)) + value
    if isinstance(value, dict):
        pairs = b"".join(msgpack(key) + msgpack(item) for key, item in value.items())
        return struct.pack(">BI", 0xDF, len(value)) + pairs
    return struct.pack(">BI", 0xDD, len(value)) + b"".join(map(msgpack, value))


def padded(data: bytes, alignment: int) -> bytes:
    return data + bytes(-len(data) % alignment)


def note(content: bytes, owner: bytes = b"AMDGPU", kind: int = 32) -> bytes:
    header = struct.pack("<III", len(owner) + 1, len(content), kind)
    return header + padded(owner + b"\0", 4) + padded(content, 4)


def elf_header(abi: int, machine: int, *tables: int) -> bytes:
    ident = b"\x7fELF\2\1\1" + bytes([abi]) + bytes(8)
    return ident + struct.pack("<HHIQQQIHHHHHH", 3, machine, 1, 0, *tables)


def code_object(notes: bytes, target: str = "gfx90a") -> bytes:
    """Nothing but a header and these notes."""
    header = elf_header(64, 224, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    segment = struct.pack("<IIQQQQQQ", 4, 4, 120, 0, 0, len(notes), len(notes), 4)
    return retarget(target, 4, header + segment + notes)


def with_kernels(*kernels: dict[str, Any], target: str = "gfx90a") -> bytes:
    return code_object(note(msgpack({"amdhsa.kernels": kernels})), target)


def loadable(*kernels: dict[str, Any], target: str = "gfx90a", **members: Any) -> bytes:
    """With just enough of a section table to pass for a code object that is not stripped."""
    data = code_object(note(msgpack({"amdhsa.kernels": kernels, **members})), target)
    strings = struct.pack("<IIQQQQIIQQ", 0, 3, 0, 0, 0, 0, 0, 0, 1, 0)
    return patch(patch(data, 40, "<Q", len(data)), 58, "<HH", 64, 3) + bytes(64) + strings * 2


def host(sections: dict[str, bytes]) -> bytes:
    """A library for the CPU with these data sections."""
    names = b"\0" + b"".join(name.encode() + b"\0" for name in sections)
    body, table = bytearray(names), bytes(64)
    table += struct.pack("<IIQQQQIIQQ", 0, 3, 0, 0, 64, len(names), 0, 0, 1, 0)
    for name, data in sections.items():
        at = names.index(b"\0" + name.encode() + b"\0") + 1
        table += struct.pack("<IIQQQQIIQQ", at, 1, 2, 0, 64 + len(body), len(data), 0, 0, 1, 0)
        body += data
    count = len(sections) + 2
    return elf_header(0, 62, 0, 64 + len(body), 0, 64, 0, 0, 64, count, 1) + body + table


def bundle(entries: Sequence[tuple[str, bytes]], alignment: int = 1) -> bytes:
    table = BUNDLE_MAGIC + struct.pack("<Q", len(entries))
    body = padded(bytes(32 + sum(24 + len(label) for label, _ in entries)), alignment)
    for label, payload in entries:
        table += struct.pack("<QQQ", len(body), len(payload), len(label)) + label.encode()
        body += padded(payload, alignment)
    return table + body[len(table) :]


def bundle_for(*targets: str, version: int = 4) -> bytes:
    return bundle([(HIP + target, retarget(target, version)) for target in targets])


def zstd(data: bytes) -> bytes:
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_compress.restype = size_t = ctypes.c_size_t
    out = ctypes.create_string_buffer(len(data) + len(data) // 100 + 1000)
    size = library.ZSTD_compress(out, size_t(len(out)), data, size_t(len(data)), 3)
    return ctypes.string_at(out, size)


def compressed(raw: bytes, version: int = 2, method: str = "zstd") -> bytes:
    body = zstd(raw) if method == "zstd" else zlib.compress(raw, 1)
    sizes = {
        1: struct.pack("<I", len(raw)),
        2: struct.pack("<II", 24 + len(body), len(raw)),
        3: struct.pack("<QQ", 32 + len(body), len(raw)),
    }[version]
    header = b"CCOB" + struct.pack("<HH", version, method == "zstd") + sizes
    return header + hashlib.md5(raw).digest()[:8] + body


def offload_binary(images: Sequence[tuple[str, str, bytes]], version: int) -> bytes:
    """Images are (triple, arch, payload). Version 1 holds just one."""
    start = 32 + 40 * len(images)
    entries, body = b"", b""
    for triple, arch, payload in images:
        strings = b""
        for key, value in ("triple", triple), ("arch", arch):
            at = start + len(body)
            strings += struct.pack("<QQ", at, at + len(key) + 1)
            strings += struct.pack("<Q", len(value)) if version > 1 else b""
            body += f"{key}\0{value}".encode() + (b"" if version > 1 else b"\0")
        at = start + len(body)
        entries += struct.pack("<HHIQQQQ", 1, 1, 0, at, 2, at + len(strings), len(payload))
        body += strings + payload
    last = len(images) if version > 1 else 40
    header = b"\x10\xff\x10\xad" + struct.pack("<IQQQ", version, start + len(body), 32, last)
    return header + entries + body


def kpack(bundles: dict[str, dict[str, bytes]], scheme: str = "zstd-per-kernel") -> bytes:
    """An archive of bundles such as {"libx.so#0": {"gfx90a": payload}}."""
    toc: dict[str, Any] = {name: {} for name in bundles}
    data, blobs = b"", []
    for name, entries in bundles.items():
        for target, payload in entries.items():
            toc[name][target] = {"ordinal": len(blobs), "original_size": len(payload)}
            blobs.append({"offset": 64 + len(data), "size": len(payload)})
            frame = zstd(payload)
            data += payload if scheme == "none" else struct.pack("<I", len(frame)) + frame
    table: dict[str, Any] = {"toc": toc, "compression_scheme": scheme}
    if scheme == "none":
        table["blobs"] = blobs
    else:
        data = struct.pack("<I", len(blobs)) + data
        table |= {"zstd_offset": 64, "zstd_size": len(data)}
    return padded(b"KPAK" + struct.pack("<IQ", 1, 64 + len(data)), 64) + data + msgpack(table)


def kpack_host(name: str, bundle_count: int, *paths: str) -> bytes:
    """A library whose bundles are in the kpack archives at these paths."""
    records = [b"HIPK" + struct.pack("<IQQ", 1, 0, index) for index in range(bundle_count)]
    reference = msgpack({"kernel_name": name, "kpack_search_paths": paths})
    return host({".hipFatBinSegment": b"".join(records), ".rocm_kpack_ref": reference})
