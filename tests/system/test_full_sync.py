"""macOS's F_FULLFSYNC, through a stand-in for `fcntl`."""

import errno
import fcntl
import os
import stat

import pytest

from assist.system import files


@pytest.fixture
def syncs(monkeypatch):
    """Gives the calls made on a machine where F_FULLFSYNC ends in an error, or in none."""

    def on_a_mac(error=0):
        calls = []

        def note(name, descriptor):
            calls.append(f"{name} {'folder' if stat.S_ISDIR(os.fstat(descriptor).st_mode) else 'file'}")

        def control(descriptor, command):
            note(command, descriptor)
            if error:
                raise OSError(error, os.strerror(error))

        monkeypatch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
        monkeypatch.setattr(fcntl, "fcntl", control)
        monkeypatch.setattr(os, "fsync", lambda descriptor: note("plain", descriptor))
        return calls

    return on_a_mac


def test_a_write_goes_past_the_drives_cache(syncs, tmp_path):
    calls = syncs()
    files.replace(str(tmp_path / "task"), b"new")
    assert calls == ["full file", "full folder"]


def test_a_disk_without_it_gets_fsync(syncs, tmp_path):
    calls = syncs(errno.ENOTSUP)
    files.replace(str(tmp_path / "task"), b"new")
    assert calls == ["full file", "plain file", "full folder", "plain folder"]


def test_a_failing_disk_is_an_error(syncs, tmp_path):
    syncs(errno.EIO)
    with pytest.raises(OSError, match="task"):
        files.replace(str(tmp_path / "task"), b"new")
    assert os.listdir(tmp_path) == []
