"""A matrix of GPUs and files, and what a real HIP says about each pair."""

from itertools import product, takewhile
from pathlib import Path
import struct
import subprocess
from typing import Iterator, Sequence

from sim.node import Node, built

from . import craft
from .craft import FIXTURES, HIP, SAMPLES, fixture, patch

RECORDS = Path(__file__).parent / "hip-verdicts"
# What a record keeps of the inventory, so that a test can stand that runtime in for its own.
RUNTIME_KEYS = """build rocm_release code_object_versions generic_targets spirv processors
    hip_processors version_major version_minor ext_version_major ext_version_minor""".split()
GPU_KEYS = ["usable", "unusable_reason", "target_id", "generic_family"]

# Each GPU with its generic family.
FAMILIES = {
    gpu: family
    for family, gpus in {
        None: "gfx803 gfx908:sramecc+ gfx90a:sramecc+ gfx940:sramecc+ gfx941:sramecc+",
        "gfx9-generic": "gfx900 gfx902 gfx906:sramecc+ gfx906:sramecc- gfx90c",
        "gfx9-4-generic": "gfx942:sramecc+ gfx950:sramecc+",
        "gfx10-1-generic": "gfx1010 gfx1012 gfx1013",
        "gfx10-3-generic": "gfx1030 gfx1032 gfx1035 gfx1036",
        "gfx11-generic": "gfx1100 gfx1101 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153",
        "gfx12-generic": "gfx1200 gfx1201",
    }.items()
    for gpu in gpus.split()
}
# These also get every kind of container, and the compilers' own files.
IN_DEPTH = ["gfx900", "gfx906:sramecc+", "gfx90a:sramecc+", "gfx1030"]

ORIGINALS = {
    3: "v3-gfx906.hsaco",
    4: "v4-gfx90a.hsaco",
    5: "v5-gfx1030.hsaco",
    6: "v6-gfx11-generic.hsaco",
}
SPELLINGS = [
    "hipv4-amdgcn-amd-amdhsa--",
    "hip-amdgcn-amd-amdhsa--",
    "hcc-amdgcn-amd-amdhsa--",
    "openmp-amdgcn-amd-amdhsa--",
    "hipv4-amdgcn-amd-amdhsa-unknown-",
    "hipv4-amdgcn-amd-amdhsa-",
    "hip-amdgcn-amd-amdhsa-",
]

Cases = Iterator[tuple[str, bytes]]


def code(target: str, version: int = 4) -> bytes:
    """A compiler's code object of that version, whose header names another target."""
    if version == 2:
        return fixture("v2-gfx900.hsaco")
    return craft.retarget(target, version, fixture(ORIGINALS[version]))


def bundle(*entries: tuple[str, bytes]) -> bytes:
    """As clang lays it out, after a placeholder for the host."""
    return craft.bundle([("host-x86_64-unknown-linux-gnu-", b""), *entries], 4096)


def bundle_for(target: str, version: int = 4) -> bytes:
    return bundle((HIP + target, code(target, version)))


def bundles_by_target(gpu: str) -> Cases:
    processor = gpu.partition(":")[0]
    for version in 4, 5, 6:
        yield f"v{version}", bundle_for(processor, version)
    yield "other", bundle_for("gfx900" if processor == "gfx1030" else "gfx1030")
    if family := FAMILIES[gpu]:
        yield "generic", bundle_for(family, 6)
        yield "generic-packed", craft.compressed(bundle_for(family, 6))
    if "sramecc" in gpu:
        for features in "xnack+", "xnack-", "sramecc+", "sramecc-", "sramecc+:xnack-":
            yield features, bundle_for(f"{processor}:{features}")


def bundles_by_form(gpu: str) -> Cases:
    processor = gpu.partition(":")[0]
    sound, own = code(processor), HIP + processor
    exact = gpu + ":xnack-" if processor.startswith("gfx9") else gpu
    for spelling, version in product(SPELLINGS, (2, 3, 4) if gpu == "gfx900" else (3, 4)):
        data = bundle((spelling + processor, code(exact, version)))
        yield f"{spelling}v{version}", data
        yield f"{spelling}v{version}-packed", craft.compressed(data)
    for version, method in product((1, 2, 3), ("zlib", "zstd")):
        yield f"ccob{version}-{method}", craft.compressed(bundle_for(processor), version, method)
    wrong = code("gfx908")
    late = bundle(*[(HIP + "gfx908", wrong)] * 80, (own, sound))
    yield "late-entry", late
    yield "after-a-missed-entry", bundle((SPELLINGS[3] + processor, wrong), (own, sound))
    yield "early-entry", bundle((own, sound), *[(HIP + "gfx908", wrong)] * 80)
    yield "unaligned", craft.bundle([(own, sound)])
    for name, data in {
        "mislabelled": bundle((own, wrong)),
        "mislabelled-hip": bundle((SPELLINGS[1] + "gfx908", sound)),
        "refused-first": bundle((own, wrong), (HIP + exact, code(exact))),
        "refused-last": bundle((own, sound), (HIP + exact, wrong)),
    }.items():
        yield name, data
        yield f"{name}-packed", craft.compressed(data)
    yield "no-sections", bundle((own, patch(patch(sound, 40, "<Q", 0), 60, "<HH", 0, 0)))
    yield "no-metadata", bundle((own, craft.retarget(processor, 4, fixture("no-metadata.hsaco"))))
    if family := FAMILIES[gpu]:
        generic = code(family, 6)
        yield "generic-first", bundle((HIP + family, wrong), (own, sound))
        yield "generic-ccob3", craft.compressed(bundle_for(family, 6), 3)
        for version in 0, 2:
            data = bundle((HIP + family, patch(generic, 51, "B", version)))
            yield f"generic-version{version}", data


def bare_objects(gpu: str) -> Cases:
    processor = gpu.partition(":")[0]
    for version in 3, 4, 5, 6:
        yield f"bare-v{version}", code(gpu if version == 3 else processor, version)
    if family := FAMILIES[gpu]:
        yield "bare-generic", code(family, 6)


def is_for_hip(path: Path) -> bool:
    """Objects, archives and OpenMP's files are not loaded by HIP as they are."""
    data = path.read_bytes()
    if path.suffix == ".so":
        return b"__hipRegisterFatBinary" in data and "debug" not in path.name
    return data[:4] in (b"CCOB", b"__CL") or data[18:20] == struct.pack("<H", 224)


def compiled_files() -> Cases:
    for prefix, folder in ("fixtures-", FIXTURES), ("samples-", SAMPLES):
        for path in sorted(folder.glob("*")):
            if is_for_hip(path):
                yield prefix + path.name, path.read_bytes()


def cases(gpu: str) -> dict[str, bytes]:
    """By the name of a file, which tells hip-will-load how to load it."""
    found = {f"{name}.fatbin": data for name, data in bundles_by_target(gpu)}
    if gpu in IN_DEPTH:
        for name, data in *bundles_by_target(gpu), *bundles_by_form(gpu):
            found[f"{name}.module"] = found[f"{name}.fatbin"] = data
        found |= compiled_files()
    return found | dict(bare_objects(gpu))


def ask_hip(node: Node, command: Sequence[str], paths: Sequence[Path]) -> list[bool]:
    """Whether each file loads. The command runs hip-will-load, and lacks only the files."""
    env = node.env(HSA_DISABLE_IMAGE="1", AMD_COMGR_CACHE="0")
    answers: list[bool] = []
    while rest := paths[len(answers) :]:
        # A library is opened before HIP has started, as when a program links it.
        batch = [rest[0], *takewhile(lambda path: path.suffix != ".so", rest[1:])]
        result = subprocess.run([*command, *batch], env=env, capture_output=True, timeout=300)
        assert result.returncode <= 0, result.stderr
        lines = [line for line in result.stdout.split() if line.startswith((b"loads", b"hipError"))]
        answers += [line == b"loads" for line in lines]
        # HIP aborts or crashes on some of what it cannot load.
        answers += [False] * (result.returncode < 0)
    return answers


def oracle(library: str) -> list[str]:
    return [str(built("tests/codeobj/hip-will-load")), library]


def write_cases(gpu: str, folder: Path) -> list[Path]:
    files = cases(gpu)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return [folder / name for name in files]
