from __future__ import annotations

import json

import pytest

from assist import stored
from assist.errors import Invalid
from assist.timing.instants import Instant, from_text
from support.harness import NOW


class Part(stored.Stored):
    time: Instant = 0
    cost: float | None = None


class Whole(stored.Stored):
    FORMAT = 2

    name: str
    parts: dict[str, list[Part]] = {}

    @classmethod
    def migrate(cls, data):
        return {"name": data["title"]}


@pytest.fixture
def load(tmp_path):
    def load(data):
        (tmp_path / "file").write_text(json.dumps(data))
        return stored.load(str(tmp_path / "file"), Whole, "mend it")

    return load


def test_missing_keys_get_their_defaults_and_unknown_ones_are_kept(load):
    whole = load({"format": 2, "name": "n", "later": 1, "parts": {"a": [{"time": NOW, "other": [2]}]}})
    assert (whole.parts["a"][0].time, Whole(name="n").parts) == (from_text(NOW), {})
    part = {"time": NOW, "cost": None, "other": [2]}
    assert whole.to_data() == {"format": 2, "name": "n", "later": 1, "parts": {"a": [part]}}


def test_an_older_format_is_migrated_and_a_newer_one_is_refused_by_name(load):
    assert load({"title": "old"}).name == "old"
    with pytest.raises(Invalid, match="format 3, which needs a newer assist"):
        load({"format": 3})


@pytest.mark.parametrize(
    "keys", [{}, {"name": 1}, {"name": "", "parts": []}, {"name": "", "parts": {"a": [{"time": "soon"}]}}]
)
def test_a_wrong_value_is_damage(load, keys):
    with pytest.raises(stored.Damaged, match="mend it"):
        load({"format": 2, **keys})
