import importlib
import re
import signal

import pytest

from assist.cli import shims
from assist.cli.main import GROUPS
from assist.errors import EXIT_CODES, Invalid
from support.harness import PROJECT, lines_of, wait_until

COMMANDS = sorted(
    {name for module, _ in GROUPS.values() for name in importlib.import_module(f"assist.cli.{module}").commands.table}
)


@pytest.mark.parametrize("command", ["", "tasks", *COMMANDS])
def test_help_shows_examples_and_needs_no_root(assist, command):
    result = assist(*command.split(), "--help", env={"ASSIST_HOME": None, "HOME": None})
    assert f"assist {command}" in result.out.partition("examples:")[2]


def test_the_manual_has_every_command_and_exit_code():
    manual = "".join(page.read_text(encoding="utf-8") for page in PROJECT.glob("docs/*.md"))
    assert [command for command in COMMANDS if f"`{command}" not in manual] == []
    assert [name for name, code in EXIT_CODES.items() if f"| {code} | `{name}` |" not in manual] == []


@pytest.mark.parametrize("call", ["nope", "tasks", "tasks nope", "tasks list --al", "tasks done", "due run extra"])
def test_usage_errors(assist, call):
    assert assist(*call.split(), expect="usage").out == ""


@pytest.mark.parametrize(
    "env",
    [
        {"ASSIST_HOME": None, "HOME": None},
        {"ASSIST_HOME": "relative"},
        {"ASSIST_HOME": "", "HOME": "~"},
        {"ASSIST_HOME": "/dev/null"},
    ],
)
def test_a_root_is_never_guessed(assist, env):
    assist("tasks", "add", "x", env=env, expect="no-root")


def test_the_default_root_is_under_home(assist):
    task = assist.add("x", env={"ASSIST_HOME": ""})
    assert (assist.home / ".assist/tasks" / task).exists()


@pytest.mark.parametrize("call", ["tasks list", "due run", "due events", "due agenda", "patrol", "next", "goal status"])
def test_a_wrong_root_never_looks_like_an_empty_book(assist, call):
    assert "has no tasks/" in assist(*call.split()).err
    assert not assist.root.exists()


def test_a_bad_clock_is_invalid(assist):
    assert "ASSIST_NOW" in assist("due", "run", now="tomorrow", expect="invalid").err


@pytest.mark.parametrize("locale", ["C", "POSIX", "C.UTF-8"])
def test_text_is_utf8_under_any_locale(assist, locale):
    assist.add("買牛奶 ☕", env={"LC_ALL": locale})
    assert assist("tasks", "list", "--columns", "title", env={"LC_ALL": locale}).out == "買牛奶 ☕\n"


def test_a_closed_pipe_and_ctrl_c_end_quietly(assist):
    process = assist.start("due", "preview", "--every", "1s", "--count", 100_000)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)
    process = assist.start("tick", "--loop", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: lines_of(assist.root / "var/heartbeat"))
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"", 130)


@pytest.mark.parametrize("number", ["00000000019999999", "9" * 5000, "1_0"], ids=["zeros", "long", "1_0"])
def test_a_number_out_of_range_is_invalid(assist, number):
    assist("due", "agenda", "--days", number, expect="invalid")
    flags = ("--every", f"{number}d", "--timeout", f"{number}w", "--at", f"+{number}d", "--due", f"in {number} months")
    assert len(assist("tasks", "add", "x", *flags, expect="invalid").err.splitlines()) == 4
    assist.write("exit-codes", f"usage={number}")
    with pytest.raises(Invalid, match="no exit code"):
        shims.pinned_codes(str(assist.root), "tasks")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("lsit", "list"), ("snooze", "tasks snooze"), ("goal strat", "goal start"), ("xyzzy", None)],
)
def test_a_mistyped_command_suggests_the_nearest(assist, typed, meant):
    suggested = re.findall("did you mean `assist (.*?)`", assist(*typed.split(), expect="usage").err)
    assert suggested == ([meant] if meant else [])
