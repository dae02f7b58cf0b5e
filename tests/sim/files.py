"""A set of files as a value, and how to bring a folder from one such set to the next."""

from contextlib import suppress
from dataclasses import dataclass
import os
from pathlib import Path


@dataclass(frozen=True)
class Link:
    target: str  # relative to the root, like the keys of Files


Files = dict[str, str | int | bytes | Link]  # text and numbers get sysfs's final newline


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def overwrite(path: str | Path, content: str | int | bytes) -> None:
    """Write in place: as in sysfs, whoever has the file open sees the new value."""
    data = content if isinstance(content, bytes) else f"{content}\n".encode()
    fd = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
    try:
        # Until the file is cut, a reader must not see the end of a longer text that it had.
        os.write(fd, data.ljust(os.fstat(fd).st_size, b"\n") if data.endswith(b"\n") else data)
        os.ftruncate(fd, len(data))
    finally:
        os.close(fd)


def write(root: Path, files: Files) -> None:
    for folder in sorted({os.path.dirname(name) for name in files}):
        os.makedirs(f"{root}/{folder}", exist_ok=True)
    for name, content in files.items():
        if isinstance(content, Link):
            (root / name).unlink(missing_ok=True)
            os.symlink("../" * name.count("/") + content.target, root / name)
        else:
            overwrite(f"{root}/{name}", content)


def remove(root: Path, names: set[str]) -> None:
    for name in names:
        (root / name).unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs((root / name).parent)
