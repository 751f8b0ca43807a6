import json
import os
import re
import signal
import sys

import pytest

from support.harness import NOW, is_alive, later, lines_of, wait_until


def claim(assist, owner, *domains, **options):
    return assist("handoff-guard", "--claim-exec", owner, "--domains", *domains, **options)


def test_sixteen_claims_under_one_name_have_one_winner(assist):
    calls = [("handoff-guard", "--claim-exec", "me", "--domains", f"d{n}") for n in range(16)]
    assert sorted(result.code for result in assist.race(*calls)) == [0] + [9] * 15


@pytest.mark.parametrize(
    ("held", "wanted", "outcome"),
    [
        ("app/", "app/api", "busy"),
        ("app/api", "app", "busy"),
        ("app/", "apple", "ok"),
        ("app/api", "app/web", "ok"),
        ("docs,app", "app", "busy"),
        ("./real", "./link/sub", "busy"),
        ("/", "./real", "busy"),
        ("./real", "real", "ok"),
    ],
)
def test_domains_overlap_by_path_components(assist, held, wanted, outcome):
    (assist.scratch / "real").mkdir()
    (assist.scratch / "link").symlink_to("real")
    claim(assist, "first", held)
    claim(assist, "second", "free", wanted, expect=outcome)
    claim(assist, "third", "free", expect="ok" if outcome == "busy" else "busy")  # all or none


def test_a_claim_says_how_to_release_it_and_busy_says_who(assist):
    assert claim(assist, "a/b c", "app").out == "assist lock release 'a/b c'\n"
    assert f'"a/b c" holds app since {NOW}' in claim(assist, "other", "app", expect="busy").err
    assert "assist lock release 'a/b c'" in assist("handoff-guard", "--release-exec", expect="usage").err
    assist("lock", "release", "a/b c", env={"ASSIST_LOCK_OWNER": "other"}, expect="refused")
    assert assist("lock", "list").rows == [["a/b c", "claim", NOW, "app"]]
    assist("handoff-guard", "--release-exec", env={"ASSIST_LOCK_OWNER": "a/b c"})
    assist("lock", "release", "a/b c", expect="not-found")


def test_an_old_claim_is_reported_and_never_expires(assist):
    claim(assist, "gone", "app")
    assist.now = later(days=30)
    assert "assist lock break gone" in assist("patrol", "--json").json["needs_person"][0]["fix"]
    claim(assist, "next", "app", expect="busy")
    assist("lock", "break", "gone")
    claim(assist, "next", "app")


def test_a_lock_that_cannot_be_read_is_io_not_busy(assist):
    assist.write("locks/who.json", "")
    assert "assist lock break who" in claim(assist, "me", "app", expect="io").err
    assist("lock", "break", "who")
    claim(assist, "me", "app")


def test_run_passes_on_arguments_and_the_exit_code(assist):
    run = ("lock", "run", "me", "--domains", "app", "--")
    assert (
        assist(*run, "sh", "-c", 'cat; echo "$1"; exit 42', "sh", "--help", stdin="in ", expect=42).out == "in --help\n"
    )
    assist(*run, "no-such-program", expect=127)
    assist(*run, expect="usage")
    assert assist("lock", "list").out == ""


def test_a_killed_holder_leaves_nothing_stale(assist):
    # Like ssh, this command closes every descriptor that it inherits.
    script = "import os, time; os.closerange(3, 99); print(flush=True); time.sleep(99)"
    holder = assist.start("lock", "run", "me", "--domains", "app", "--", sys.executable, "-c", script)
    holder.stdout.readline()
    claim(assist, "next", "app", expect="busy")
    assist("lock", "release", "me", expect="refused")
    assist("lock", "break", "me", expect="busy")
    holder.kill()
    holder.communicate()
    claim(assist, "next", "app")


def test_a_daemon_left_behind_does_not_keep_the_domain(assist):
    assist("lock", "run", "me", "--domains", "app", "--", "sh", "-c", "sleep 99 >/dev/null 2>&1 & echo $! >pid")
    daemon = int(wait_until(lambda: lines_of(assist.scratch / "pid"))[0])
    try:
        claim(assist, "next", "app")
        assert is_alive(daemon)
    finally:
        os.kill(daemon, signal.SIGKILL)


@pytest.mark.slow
def test_every_owner_gets_a_name_of_its_own_that_windows_allows(assist):
    owners = ["goal:g", "goal+g", "bob", "Bob", "con", "nul", "a.", 'a<>"\\|?*', "X" * 240]
    for number, owner in enumerate(owners):
        claim(assist, owner, f"d{number}")
    names = [path.name.lower() for path in assist.root.glob("locks/*")]
    assert len(set(names)) == len(owners)
    assert [name for name in names if re.search(r'[<>:"\\|?*]|^(con|nul)\.', name)] == []
    assist("lock", "release", "Bob")
    assert sorted(row[0] for row in assist("lock", "list").rows) == sorted({*owners} - {"Bob"})


def stored_by_0_1_0(assist, name, **keys):
    lock = {"format": 1, "kind": "claim", "domains": [name], "since": NOW, **keys}
    return assist.write(f"locks/{name}.json", json.dumps(lock))


def test_a_claim_of_0_1_0_holds_until_it_is_released(assist):
    stored_by_0_1_0(assist, "team:A")
    claim(assist, "team:A", "other", expect="busy")
    claim(assist, "me", "app")
    assert '"team:A" holds' in claim(assist, "next", "team:A", expect="busy").err
    assist("lock", "release", "team:A")
    assert [path.name for path in assist.root.glob("locks/*")] == ["me.json"]


def test_a_damaged_lock_is_cleared_by_the_command_that_is_shown(assist):
    claim(assist, "goal:g", "app")
    next(assist.root.glob("locks/*.json")).write_text("")
    assist(*re.search("`assist (.*)`", claim(assist, "me", "app", expect="io").err)[1].split())
    claim(assist, "me", "app")
