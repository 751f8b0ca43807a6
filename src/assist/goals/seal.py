"""While a run is open, a goal's file has a second copy, so that an agent that edits it does not get its way.

The file ends in a checksum. That tells an edit from a kill that came between the two writes.
"""

from __future__ import annotations

import os

from assist import stored
from assist.errors import Invalid
from assist.stored import Kind
from assist.system import files

_SUM = b',"sum":'


def save(path: str, value: stored.Stored, is_guarded: bool) -> None:
    fields = value.to_data()
    fields.pop("sum", None)
    data = _sealed(stored.encoded(fields).encode()[:-1]) + b"\n"
    if not is_guarded:
        files.remove(_copy_of(path))
    elif files.exists(_copy_of(path)):
        files.replace(_copy_of(path), data, durable=False)
    files.replace(path, data)
    if is_guarded and not files.exists(_copy_of(path)):  # only now, since the file before may have had no sum
        files.replace(_copy_of(path), data, durable=False)


def unless_intact(path: str, kind: type[Kind]) -> Kind | None:
    """What assist last wrote, if someone else has changed the file since."""
    try:
        if not files.exists(_copy_of(path)):
            return None
        data = files.read_bytes(path, 64 * files.MIB).rstrip()
        return None if data == _sealed(data.rpartition(_SUM)[0]) else stored.load(_copy_of(path), kind)
    except (OSError, Invalid):
        return None


def _sealed(body: bytes) -> bytes:
    from binascii import crc32

    return b"%s%s%d}" % (body, _SUM, crc32(body))


def _copy_of(path: str) -> str:
    folder, name = os.path.split(path)
    return f"{folder}/.{name}"
