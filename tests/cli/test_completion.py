import fcntl
import re
import shutil
import subprocess
import termios

import pytest

from assist.cli.main import GROUPS, commands_of
from support.harness import lines_of, wait_until
from support.terminal import Terminal

TITLES = ["$(touch bad) `touch bad`", 'it\'s "a:b" (touch bad) *', "買牛奶 100%F \\n\\e[31m", "x\ty\x1b[2Jz"]
SHOWN = [*TITLES[:3], "x y [2Jz"]
SHELLS = {
    "bash": (["--norc", "-i"], 'eval "$(assist completion bash)"'),
    "zsh": (["-f", "-i"], 'eval "$(assist completion zsh)"'),
    "fish": (["--no-config", "-i"], "set fish_autosuggestion_enabled 0; assist completion fish | source"),
}


def offered(assist, line, **options):
    result = assist("completion", "bash", "--", *line.split(" "), **options)
    assert result.err == ""
    return " ".join(row[0] for row in result.rows)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("sta", "status"),
        ("help sta", "status"),
        ("goal st", "start status stop"),
        ("patrol --dr", "--dry-run"),
        ("tasks list --sta", "--state"),
        ("tasks list --state p", "pending paused"),
        ("tasks add x --kind=", "--kind=todo --kind=check"),
        ("tasks add --goal n", "night"),
        ("add x -p ", "high medium low"),
        ("import x --format t", "taskwarrior todotxt"),
        ("goal log --json ", "night"),
        ("goal answer night ", ""),
        ("goal start x --plan ", "FILE"),
        ("install ", "DIR"),
        ("lock run me --domains a -- -", ""),
        ("nope ", ""),
        ("tasks list --nope=", ""),
    ],
)
def test_candidates(assist, line, expected):
    assist.write("goals/night.json")
    assist.write("goals/$(no name).json")
    assert offered(assist, line) == expected


def test_ids_are_those_that_the_command_is_for(assist):
    first, paused, closed = (assist.add(title) for title in "abc")
    assist("tasks", "pause", paused)
    assist("tasks", "close", closed)
    assert set(offered(assist, "tasks snooze ").split()) == {first, paused}
    assert offered(assist, f"tasks edit {first} --after ", env={"ASSIST_UNATTENDED": "1"}) == paused
    assert offered(assist, f"done {first} ") == offered(assist, f"note {paused[:3]}") == paused
    assert offered(assist, f"note {first} ") == ""
    assert offered(assist, "tasks resume ") == paused
    assert offered(assist, "tasks reopen ") == offered(assist, f"tasks show {closed[:3]}") == closed


@pytest.mark.parametrize("root", ["relative", "/dev/null", None])
def test_a_bad_or_missing_root_offers_no_ids_and_says_nothing(assist, root):
    assert offered(assist, "tasks done ", env={"ASSIST_HOME": root} if root else {}) == ""
    assert not assist.root.exists()


def test_an_argument_offers_only_words_that_its_help_names():
    offers = [
        (settings["metavar"], word, settings["help"])
        for group in GROUPS
        for command in commands_of(group).table.values()
        for _, settings in command.options
        if not callable(settings.get("offers"))
        for word in settings.get("offers", ())
    ]
    assert {metavar for metavar, _, _ in offers} >= {"KIND", "STATE", "VERDICT", "CLI", "SHELL", "FORMAT", "P"}
    assert [(word, help) for _, word, help in offers if word not in help] == []


class Shell:
    """Starts an interactive shell where `Terminal` would start `assist`."""

    def __init__(self, assist, name):
        self.assist, self.name = assist, name

    def start(self, **streams):
        return subprocess.Popen(
            [shutil.which(self.name), *SHELLS[self.name][0]],
            env=self.assist.environment(
                env={"PATH": f"{self.assist.bin}:/usr/bin:/bin", "TERM": "xterm", "LC_ALL": "C.UTF-8"}
            ),
            cwd=self.assist.scratch,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **streams,
        )


@pytest.mark.slow
@pytest.mark.parametrize("name", SHELLS)
def test_tab_in_a_real_shell(assist, name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    ids = [assist.add(title) for title in TITLES]
    assist.write("goals/夜間.json")
    (assist.scratch / "project").mkdir()
    (assist.scratch / "plan.md").touch()
    typed = assist.scratch / "typed"
    terminal = Terminal(Shell(assist, name))
    terminal.answer("", f"{SHELLS[name][1]}; echo ready >typed\r")
    wait_until(lambda: lines_of(typed))

    def completed(keys):
        typed.unlink()
        terminal.answer("", f"{keys}\x01echo >typed \r")  # Ctrl-A: the line is shown, not run
        return wait_until(lambda: (terminal.answer("", ""), lines_of(typed))[1])[0].removeprefix("assist ")

    assert completed("assist tas\tsno\t") == "tasks snooze"
    assert completed("assist tasks add 'a b' --kin\tch\t") == "tasks add a b --kind check"
    assert completed("assist tasks list --state=pa\t") == "tasks list --state=paused"
    assert completed(f"assist tasks done --last-run 9:00 {ids[0][:3]}\t") == f"tasks done --last-run 9:00 {ids[0]}"
    assert completed("assist goal log \t") == "goal log 夜間"
    assert completed("assist tasks list --repo p\t").rstrip("/") == "tasks list --repo project"
    assert completed("assist tasks list --repo=p\t").rstrip("/") == "tasks list --repo=project"
    assert completed("assist goal start x --plan pl\t") == "goal start x --plan plan.md"
    assert completed("assist tasks note abcd pl\t") == "tasks note abcd pl"
    terminal.answer("", "assist tasks done \t" + "\t" * (name == "bash"))
    terminal.answer(SHOWN[0], "\x15exit\r")
    shown = terminal.finish()[1]
    plain = re.sub(r"\x1b(\[[0-9;]*m|\(B)", "", shown)
    assert [title for title in SHOWN if title not in plain] == []
    assert "assist:" not in shown
    assert not (assist.scratch / "bad").exists()
