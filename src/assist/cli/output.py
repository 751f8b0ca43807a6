"""Results go to stdout and everything else to stderr, in UTF-8 under any locale."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from operator import attrgetter
from types import SimpleNamespace

from assist.errors import Invalid
from assist.hints import Any
from assist.text import fold, quote
from assist.timing.instants import Instant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace


def flush() -> None:
    sys.stdout.flush()


def on_terminal() -> bool:
    return sys.stdout.isatty()


def lines(text: Iterable[str]) -> None:
    rest = iter(text)
    while batch := list(islice(rest, 2000)):
        sys.stdout.write("\n".join(batch) + "\n")


def exactly(data: bytes) -> None:
    flush()
    sys.stdout.buffer.write(data)


def pieces(texts: Iterable[str]) -> None:
    """Each as soon as it comes."""
    for text in texts:
        sys.stdout.write(text)
        flush()


def note(*messages: str) -> None:
    """An empty message is a warning that does not apply."""
    try:
        sys.stderr.write("".join(f"assist: {_without_logins(fold(message))}\n" for message in messages if message))
        sys.stderr.flush()
    except OSError:
        return  # the exit code still tells


def json(value: object) -> None:
    lines([_encoder()(value)])


def json_list(values: Iterable[object], before: str = "", after: str = "") -> None:
    """A piece at a time, so that a large book is never all in memory twice."""
    encode, rest, separator = _encoder(), iter(values), ""
    sys.stdout.write(f"{before}[")
    while batch := list(islice(rest, 2000)):
        sys.stdout.write(separator + encode(batch)[1:-1])
        separator = ", "
    sys.stdout.write(f"]{after}\n")


def json_object(fields: Mapping[str, object], last_key: str, last_list: Iterable[object]) -> None:
    json_list(last_list, f'{_encoder()(fields)[:-1]}, "{last_key}": ', "}")


def columns(
    args: Namespace, default: Sequence[str], others: Sequence[str] = (), terminal: Sequence[str] = ()
) -> list[str]:
    if args.columns is None:
        return list(terminal if terminal and not args.json and on_terminal() else default)
    known = list(dict.fromkeys([*default, *others]))
    picked = [name.strip().lower() for name in args.columns.split(",")]
    if unknown := [name for name in picked if name not in known]:
        raise Invalid(
            *(f"--columns: there is no column {quote(name)}; pick from {','.join(known)}" for name in unknown)
        )
    return picked


def table(args: Namespace, names: Sequence[str], rows: Iterable[object], now: Instant, empty: str) -> None:
    """Each row has its cells as attributes, all of them text."""
    cells_of = _getter(names)
    if on_terminal():
        from assist.cli import terminal

        lines(terminal.table(names, map(cells_of, rows), now, empty, keep_all=args.columns is not None))
    else:
        lines(map(_piped, map(cells_of, rows)))


def records(
    args: Namespace,
    names: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
    now: Instant,
    empty: str,
    others: Sequence[str] = (),
) -> None:
    """A short list, as JSON or as a table."""
    picked = columns(args, names, others)
    if args.json:
        json_list({name: row[name] for name in picked} if args.columns else row for row in rows)
        return
    texts = (SimpleNamespace(**{name: _cell(row[name]) for name in picked}) for row in rows)
    table(args, picked, texts, now, empty)


def _without_logins(message: str) -> str:
    """An error repeats what was typed, and a mistyped command can hold a URL with a password."""
    if "://" not in message:
        return message
    return re.sub(r"(?<=://)\S*[:]\S*@|(?<=://)[^\s/]*@", "", message)


def _piped(cells: Sequence[str]) -> str:
    return "\t".join(cells if all(cells) else [cell or "-" for cell in cells])


def _cell(value: object) -> str:
    return "" if value is None else fold(",".join(value) if isinstance(value, list) else str(value))


def _getter(names: Sequence[str]) -> Callable[[object], Sequence[str]]:
    if len(names) > 1 and "." not in "".join(names):  # `attrgetter` is quicker, but follows dots
        return attrgetter(*names)
    return lambda row: [getattr(row, name) for name in names]


def _encoder() -> Callable[[object], str]:
    from json import JSONEncoder

    return JSONEncoder(ensure_ascii=False, check_circular=False).encode
