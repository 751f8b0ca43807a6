"""What a lock covers: real paths, which start with `/`, and labels, which do not."""

from __future__ import annotations

import os

from assist.book.values import checked_text
from assist.errors import Invalid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def resolve(typed: Iterable[str]) -> list[str]:
    domains = []
    for text in typed:
        try:
            text = checked_text(text, verbatim=True)
        except Invalid as error:
            raise Invalid(f"domain: {error}") from None
        # As one label, `api,docs` would silently guard neither.
        for each in [text] if text.startswith(("/", ".")) else map(str.strip, text.split(",")):
            if not each:
                raise Invalid("a domain is empty; give a label such as app/api, or a path that starts with / or .")
            domains.append(os.path.realpath(each) if each[0] in "/." else os.path.normpath(each))
    return list(dict.fromkeys(domains))


def of_folder(folder: str) -> list[str]:
    return [folder, os.path.basename(folder)] if folder != "/" else [folder]


def overlap(one: str, other: str) -> bool:
    one, other = one.rstrip("/") + "/", other.rstrip("/") + "/"
    return one.startswith(other) or other.startswith(one)
