import os
import unicodedata

import pytest

from assist.actions import register
from assist.book.index import Index
from assist.book.search import Search
from assist.errors import Duplicate
from assist.home import Home
from assist.system import paths


@pytest.fixture
def folding_disk(monkeypatch, tmp_path):
    """Names are looked up as on a Mac's disk."""

    def key(path):
        return unicodedata.normalize("NFD", str(path)).casefold()

    def is_taken(path):
        return os.path.lexists(path) or key(path) in map(key, tmp_path.rglob("*"))

    (tmp_path / "App/Café").mkdir(parents=True)
    monkeypatch.setattr(paths, "is_taken", is_taken)
    return tmp_path


def test_a_place_has_the_disks_own_spelling(folding_disk):
    assert paths.real(f"{folding_disk}/aPP/CAFE\u0301/New") == f"{folding_disk}/App/Café/New"


def test_two_spellings_are_one_repo(folding_disk):
    home = Home(f"{folding_disk}/root", int)
    task, _ = register.add(home, {"title": "x", "kind": "check", "repo": f"{folding_disk}/app"})
    file = folding_disk / "root/tasks" / task.id
    file.write_text(file.read_text().replace("/App", "/APP"))
    assert [each.id for each in Search(home, repo=f"{folding_disk}/app").in_book(Index(home))] == [task.id]
    with pytest.raises(Duplicate):
        register.add(home, {"title": "x", "kind": "check", "repo": f"{folding_disk}/App"})


def test_a_disk_that_tells_the_cases_apart_keeps_both(tmp_path):
    for name in ("app", "APP", "É"):
        (tmp_path / name).mkdir(exist_ok=True)
    if (tmp_path / "App").exists():
        pytest.skip("this disk ignores case")
    names = [str(tmp_path / name) for name in ("app", "APP", "App", "é")]
    assert list(map(paths.real, names)) == names
