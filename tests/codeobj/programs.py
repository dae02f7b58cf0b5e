"""Small made-up programs, libraries and environments, linked by the real linker."""

import io
from pathlib import Path
import tarfile
from typing import Any, Sequence
import zipfile

from harness.process import run

from . import craft

KNOWN = ("gfx906", "gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1032", "gfx1100", "gfx1201")
PIECES = ("TensileLibrary_Type_SS_{}", "TensileLibrary_Type_DD_fallback")


def write(path: Path, data: bytes | str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def link(
    path: Path,
    *bundles: Sequence[str],
    needs: Sequence[Path] = (),
    flags: Sequence[str] = (),
    sections: dict[str, bytes] | None = None,
) -> Path:
    """A library if its name has ".so", else a program. Each bundle is a list of targets."""
    sections = dict(sections or {})
    if bundles:
        units = (craft.padded(craft.bundle_for(*b, version=4), 4096) for b in bundles)
        sections[".hip_fatbin"] = b"".join(units)
    source = '.section .note.GNU-stack,""\n.text\n.globl _start\n_start:\n'
    for name, data in sections.items():
        source += f'.section {name},"a"\n.balign 8\n.incbin "{craft.save(data)}"\n'
    kind = ["-shared", f"-Wl,-soname,{path.name}"] if ".so" in path.name else ["-pie"]
    path.parent.mkdir(parents=True, exist_ok=True)
    command = "cc", "-nostdlib", *kind, "-xassembler", "-", "-xnone", "-Wl,--no-as-needed"
    run(*command, *needs, *flags, "-o", path, input=source)
    return path


def rpath(folders: object) -> list[str]:
    return ["-Wl,--disable-new-dtags", f"-Wl,-rpath,{folders}"]


def runpath(folders: object) -> list[str]:
    return ["-Wl,--enable-new-dtags", f"-Wl,-rpath,{folders}"]


def rocm(
    folder: Path, hip_name: str, hsa: Sequence[str] = KNOWN, hip: Sequence[str] = KNOWN
) -> Path:
    """Stand-ins for HIP and the HSA runtime, which know these processors. Returns the first."""
    kernels = b"".join(craft.retarget(processor, 4) for processor in hsa)
    runtime = link(folder / "libhsa-runtime64.so.1", sections={".rodata": kernels})
    names = "".join(f"{processor}\0" for processor in hip).encode()
    return link(
        folder / hip_name, needs=[runtime], flags=rpath("$ORIGIN"), sections={".rodata": names}
    )


def tensile(folder: Path, *processors: str) -> Path:
    """For each processor an index, a tuned piece and one that all share."""
    for processor in processors:
        tuned, shared = (piece.format(processor) for piece in PIECES)
        index = {
            "library": {"rows": [{"type": "Placeholder", "value": n} for n in (tuned, shared)]}
        }
        write(folder / f"TensileLibrary_lazy_{processor}.dat", craft.msgpack(index))
        for piece in tuned, shared:
            write(folder / f"{piece}.dat", craft.msgpack({}))
        write(folder / f"{tuned}.co", craft.retarget(processor, 4))
        for xnack in ("xnack-", "xnack+") if processor == "gfx90a" else ("",):
            target = ":".join(filter(None, [processor, xnack]))
            name = f"{shared}_{target.replace(':', '-')}.hsaco"
            write(folder / name, craft.retarget(target, 4))
    return folder


def torch_version(folder: Path, version: str, hip: str | None, cuda: str | None) -> None:
    lines = f"__version__ = {version!r}", f"cuda: Optional[str] = {cuda!r}", f"hip = {hip!r}"
    write(folder / "torch/version.py", "\n".join(["from typing import Optional", *lines, ""]))


def pytorch(folder: Path, *processors: str) -> Path:
    """The layout of PyTorch's wheels: a whole ROCm, and kernels that only gfx942 has."""
    lib, here = folder / "torch/lib", rpath("$ORIGIN")
    hip = rocm(lib, "libamdhip64.so")
    blas = link(lib / "librocblas.so", KNOWN, needs=[hip], flags=here)
    blas_lt = link(lib / "libhipblaslt.so", needs=[hip], flags=here)
    tensile(lib / "rocblas/library", *processors)
    tensile(lib / "hipblaslt/library", "gfx90a", "gfx942")
    write(lib / "aotriton.images/amd-gfx90a/flash/attn_fwd/a.aks2", "AKS2")
    bundles = processors, processors, ["gfx942"]
    link(lib / "libtorch_hip.so", *bundles, needs=[hip, blas, blas_lt], flags=here)
    torch_version(folder, "2.7.0+rocm6.3", "6.3.42131-fa1d09cbd", None)
    write(folder / "torch/__init__.py", "import os\n")
    return folder


def pack(folder: Path, path: Path) -> Path:
    """A wheel or a tarball, as the name says."""
    if path.suffix == ".whl":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
            for file in sorted(folder.rglob("*")):
                wheel.write(file, file.relative_to(folder))
    else:
        run("tar", "-caf", path, "-C", folder, ".")
    return path


def tarball(path: Path, *members: tuple[str, bytes | dict[str, Any]]) -> Path:
    """Members as tar itself would not write them: a file's bytes, or a header's fields."""
    with tarfile.open(path, "w") as archive:
        for name, content in members:
            data = content if isinstance(content, bytes) else b""
            header = tarfile.TarInfo(name)
            header.size = len(data)
            for field, value in content.items() if isinstance(content, dict) else ():
                setattr(header, field, value)
            archive.addfile(header, io.BytesIO(data))
    return path
