"""export --output loses nothing, and keeps a file's owner, group, mode and names."""

import os
import shutil
import struct
import subprocess

import pytest

from harness.process import SOURCE, cli, run
from sim.node import built

SAVED = SOURCE / "tests/saved/schema-1.json"
EXPORT = ["export", "slurm-node", "--include-unsupported", "--from", str(SAVED)]
NOBODY = 65534
LONG = "old\n" * 1000

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")


@pytest.fixture(scope="module")
def text():
    return cli(*EXPORT).stdout


def export_to(path, **options):
    return cli(*EXPORT, "--output", path, **options)


def identity(path):
    return path.stat().st_uid, path.stat().st_gid, path.stat().st_mode


@pytest.mark.parametrize("format", ["slurm-gres", "slurm-node", "nfd", "prometheus"])
def test_replaces_in_one_step(served, tmp_path, format):
    path = tmp_path / "file"
    path.write_text("old")
    path.chmod(0o640)
    with path.open() as reader:
        assert served("mi210").cli("export", format, "--output", path).stdout == ""
        assert reader.read() == "old"
    assert "gfx90a" in path.read_text() and path.stat().st_mode & 0o777 == 0o640
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "redirect, kept", [(">> log", "old\n"), ("> log", ""), ("| cat > log", "")]
)
@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/3", "/proc/self/fd/1", "link"])
def test_a_descriptor_is_added_to(tmp_path, text, name, redirect, kept):
    (tmp_path / "log").write_text("old\n")
    (tmp_path / "link").symlink_to("/dev/stdout")
    script = f'{{ echo before; "$@" --output {name} 3>&1; echo after; }} {redirect}'
    run("sh", "-ec", script, "sh", built("gpuinfo-cli"), *EXPORT, cwd=tmp_path)
    assert (tmp_path / "log").read_text() == f"{kept}before\n{text}after\n"


def test_another_processs_descriptor_is_added_to(tmp_path, text):
    with (tmp_path / "log").open("a") as log:
        print("old", file=log, flush=True)
        export_to(f"/proc/{os.getpid()}/fd/{log.fileno()}")
    assert (tmp_path / "log").read_text() == f"old\n{text}"


def test_a_pipe_stays_a_pipe(tmp_path, text):
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(["cat", tmp_path / "pipe"], stdout=subprocess.PIPE, text=True) as reader:
        export_to(tmp_path / "pipe")
        assert reader.stdout.read() == text and (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("exists", [True, False])
def test_symbolic_links_stay_and_lead_to_the_new_content(tmp_path, text, exists):
    (tmp_path / "etc").mkdir()
    (tmp_path / "first").symlink_to(tmp_path / "etc/second")
    (tmp_path / "etc/second").symlink_to("../real")
    if exists:
        (tmp_path / "real").write_text(LONG)
    export_to("first", cwd=tmp_path)
    assert (tmp_path / "real").read_text() == text
    assert (tmp_path / "first").is_symlink() and (tmp_path / "etc/second").is_symlink()


@pytest.mark.parametrize("target, cause", [("link", "Too many levels"), (".", "Is a directory")])
def test_a_link_that_leads_to_no_file_stays(tmp_path, target, cause):
    (tmp_path / "link").symlink_to(target)
    assert cause in export_to(tmp_path / "link", status=3).stderr
    assert (tmp_path / "link").is_symlink()


@pytest.mark.parametrize("old", ["", LONG])
def test_hard_links_stay_one_file(tmp_path, text, old):
    (tmp_path / "a").write_text(old)
    os.link(tmp_path / "a", tmp_path / "b")
    export_to(tmp_path / "a")
    assert (tmp_path / "b").read_text() == text and (tmp_path / "a").samefile(tmp_path / "b")


def test_an_acl_stays(tmp_path, text):
    path, name = tmp_path / "file", "system.posix_acl_access"
    path.write_text(LONG)
    # The owner and one more user may write; the group and others get nothing.
    entries = [(1, 6, -1), (2, 6, os.getuid()), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, name, acl)
    except OSError:
        pytest.skip("the file system has no ACLs")
    export_to(path)
    assert path.read_text() == text and os.getxattr(path, name) == acl


@needs_root
def test_root_keeps_the_owner(tmp_path, text):
    path = tmp_path / "file"
    path.write_text(LONG)
    os.chown(path, NOBODY, NOBODY - 1)
    path.chmod(0o2750)
    before = identity(path)
    export_to(path)
    assert path.read_text() == text and identity(path) == before


@needs_root
@pytest.mark.parametrize("folder_mode", [0o777, 0o755])
def test_a_user_keeps_the_owner_of_a_shared_file(lab, text, folder_mode):
    folder = lab.folder()
    program, path = shutil.copy(built("gpuinfo-cli"), folder), folder / "file"
    folder.chmod(folder_mode)
    path.write_text(LONG)
    path.chmod(0o666)
    before = identity(path)
    run(program, *EXPORT[:-1], "-", "--output", path, input=SAVED.read_text(), user=NOBODY)
    assert path.read_text() == text and identity(path) == before
    assert len(list(folder.iterdir())) == 2
