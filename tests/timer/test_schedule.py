"""`schedule`, against stand-ins for the machine's tools on a PATH that has nothing else."""

import os
import plistlib
import re
import shutil
import subprocess
import sys

import pytest

from support.harness import later, lines_of, wait_until

BACKENDS = ("systemd", "launchd", "cron")
AWKWARD = "a b%c $HOME 'd' \"e\" f\\g\\\\h\\%i #提醒"
OTHER_LINES = b"MAILTO=me\r\n\n# caf\xe9 \n5 4 * * *\tdate +\\%F  \n"

# Each keeps its state in the folder $state. A file `refuse` there has the start of the calls that fail.
PROLOGUE = """#!/bin/sh
PATH={path} state='{state}'
case "${{0##*/}} $*" in "$(cat "$state/refuse" 2>/dev/null || echo nothing)"*) echo 'not allowed' >&2; exit 1; esac
"""
STAND_INS = {
    "crontab": """case $1 in
        -l) cat "$state/crontab" 2>/dev/null || { echo 'no crontab for you' >&2; exit 1; } ;;
        -) cat >"$state/crontab" ;;
        *) exit 2 ;;
    esac""",
    "systemctl": """[ "$1" = --user ] && case $2 in
        show-environment|daemon-reload) ;;
        enable) touch "$state/$3.enabled" ;;
        reset-failed) shift 2; for unit; do rm -f "$state/failed-$unit"; done ;;
        restart) touch "$state/$3.active" ;;
        disable) [ "$3" = --now ] && rm -f "$state/$4".* ;;
        is-*) [ -e "$state/$3.${2#is-}" ] ;;
        *) exit 2 ;;
    esac""",
    "loginctl": 'echo "Linger=$(cat "$state/linger" 2>/dev/null || echo yes)"',
    "launchctl": """case $1 in
        print) case $2 in gui/*/*) [ -e "$state/${2##*/}.active" ] ;; esac ;;
        enable) ;;
        bootstrap) job=$state/$(basename "$3" .plist).active; [ ! -e "$job" ] && touch "$job" ;;
        bootout) rm "$state/${2##*/}.active"; exit 36 ;;
        *) exit 2 ;;
    esac""",
}


class Machine:
    def __init__(self, assist):
        self.assist = assist
        self.tools, self.state = assist.scratch / "tools", assist.scratch / "state"
        self.crontab = self.state / "crontab"
        self.tools.mkdir()
        self.state.mkdir()
        for name, body in STAND_INS.items():
            (self.tools / name).write_text(PROLOGUE.format(path=os.defpath, state=self.state) + body)
            (self.tools / name).chmod(0o755)
        assist.env["PATH"] = str(self.tools)

    def install(self, backend, *flags, **options):
        return self.assist("schedule", "install", "--backend", backend, *flags, **options)

    def status(self, **options):
        return self.assist("schedule", "status", "--json", **options).json

    def refuse(self, call):
        (self.state / "refuse").write_text(call)

    def lose(self, *tools):
        for tool in tools:
            (self.tools / tool).unlink()

    def move_root(self, name):
        self.assist.root = self.assist.env["ASSIST_HOME"] = self.assist.scratch / name

    def cron_lines(self):
        return re.findall(rb".* # assist-\w+", self.crontab.read_bytes()) if self.crontab.exists() else []

    def timers(self):
        started = ["systemd" if ".timer" in path.name else "launchd" for path in self.state.glob("*.active")]
        return sorted(started + ["cron"] * len(self.cron_lines()))

    def entries(self):
        return sorted(path for path in self.assist.home.rglob("*") if path.is_file())

    def entry(self, suffix):
        return next(path for path in self.entries() if path.suffix == suffix)

    def fire(self, backend="cron"):
        """Runs the installed entry as its back end would, with no environment."""
        if backend == "launchd":
            argv = plistlib.loads(self.entry(".plist").read_bytes())["ProgramArguments"]
        else:
            command = self.cron_lines()[0].split(b" ", 5)[5].partition(b"#")[0]  # as BusyBox cuts it
            assert not re.search(rb"(?<!\\)%|\\\\", command), "a cron would cut or change this"
            argv = ["/bin/sh", "-c", command.replace(b"\\%", b"%")]
        return subprocess.run(argv, env={}, cwd="/", capture_output=True, text=True, timeout=60)


@pytest.fixture
def machine(assist):
    return Machine(assist)


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKENDS)
def test_install_is_idempotent_and_remove_undoes_it(assist, machine, backend):
    for _ in range(2):
        assert backend in machine.install(backend).out
    assert machine.timers() == [backend]
    status = machine.status()
    assert (status["installed"], status["backend"], status["every"], status["problems"]) == (True, backend, "1m", [])
    assert backend in assist("schedule", "remove").out
    assert (machine.timers(), machine.entries(), assist.files()) == ([], [], {})
    assert machine.status()["installed"] is False


def test_remove_without_a_timer_creates_nothing(assist, machine):
    assert "No timer" in assist("schedule", "remove").out
    assert not assist.root.exists() and not machine.crontab.exists()


@pytest.mark.parametrize("backend", BACKENDS)
def test_print_needs_no_tool_and_writes_nothing(assist, machine, backend):
    machine.lose(*STAND_INS)
    shown = machine.install(backend, "--print").out
    assert f"{assist.root}/var/tick.sh" in shown and "assist.pyz tick" in shown
    assert not assist.root.exists() and not machine.entries()


def test_the_first_back_end_that_works_is_chosen(assist, machine):
    for tool, backend in zip(("systemctl", "launchctl", "crontab"), BACKENDS):
        assert f"backend={backend}" in assist("schedule", "install", "--print").out
        machine.lose(tool)
    assert "tick --loop" in assist("schedule", "install", expect="invalid").err
    assert "systemctl --user" in machine.install("systemd", expect="invalid").err
    assert not assist.root.exists()


def test_installing_again_keeps_the_back_end_and_the_period(assist, machine):
    machine.install("cron", "--every", "5 min")
    assert "cron ticks every 5m" in assist("schedule", "install").out


def test_switching_leaves_one_timer(machine):
    for backend in (*BACKENDS, "systemd"):
        machine.install(backend)
        assert machine.timers() == [backend]


@pytest.mark.parametrize(
    ("old", "new", "call"),
    [
        ("cron", "systemd", "systemctl --user restart"),
        ("cron", "launchd", "launchctl bootstrap"),
        ("systemd", "cron", "systemctl --user disable"),
        ("cron", "systemd", "crontab -l"),
    ],
)
def test_a_failed_switch_changes_nothing(assist, machine, old, new, call):
    machine.install(old)
    before = assist.files(), machine.entries()
    machine.refuse(call)
    assert "not allowed" in machine.install(new, expect="io").err
    assert machine.timers() == [old]
    assert (assist.files(), machine.entries()) == before


@pytest.mark.parametrize("backend", BACKENDS)
def test_each_root_has_its_own_timer(assist, machine, backend):
    machine.install(backend)
    other = {"ASSIST_HOME": assist.scratch / "other"}
    machine.install(backend, env=other)
    assert machine.timers() == [backend] * 2
    assist("schedule", "remove")
    assert machine.timers() == [backend]
    assert machine.status(env=other)["installed"]


def test_a_link_to_the_root_is_the_same_root(assist, machine):
    machine.install("cron")
    (assist.scratch / "link").symlink_to(assist.root)
    machine.install("cron", env={"ASSIST_HOME": assist.scratch / "link"})
    assert machine.timers() == ["cron"]


@pytest.mark.parametrize("backend", ["cron", "launchd"])
def test_the_entry_runs_a_check_with_no_environment_but_what_is_pinned(assist, machine, backend):
    machine.move_root(AWKWARD)
    path = ":".join([str(machine.tools), *[f"/mnt/c/Program Files (x86)/{AWKWARD}"] * 100])
    assist.add("Look", "--command", f"{shutil.which('env')} >seen", now="2020-01-01T00:00:00Z")
    machine.install(backend, env={"PATH": path, "USER": "me", "API_KEY": "hush"})
    fired = machine.fire(backend)
    assert (fired.returncode, fired.stdout, fired.stderr) == (0, "", "")
    wait_until(lambda: "passed" in assist("patrol", "log").out, "the check")
    seen = dict(line.split("=", 1) for line in lines_of(assist.root / "seen"))
    pinned = {"TZ": "UTC", "PATH": path, "USER": "me", "HOME": str(assist.home), "ASSIST_HOME": str(assist.root)}
    assert pinned.items() <= seen.items()
    assert not {"API_KEY", "ASSIST_NOW"} & set(seen)


@pytest.mark.parametrize("what", ["interpreter", "program"])
def test_what_is_gone_is_named_and_mailed_once(assist, machine, python, what):
    assist.bin = shutil.copytree(assist.bin, assist.scratch / "bin")
    (assist.bin / "python").symlink_to(python)
    machine.install("cron", env={"ASSIST_PYTHON": assist.bin / "python"})
    gone = assist.bin / ("python" if what == "interpreter" else "assist.pyz")
    shutil.copytree(assist.bin, assist.scratch / "moved", symlinks=True)
    gone.unlink()
    first, second = machine.fire(), machine.fire()
    assert first.returncode and str(gone) in first.stderr
    assert second.returncode and not second.stderr
    assist.bin = assist.scratch / "moved"
    assert f"the {what} {gone} is gone" in machine.status(expect="check-failed")["problems"][0]
    assist("schedule", "install")
    assert machine.status()["problems"] == []


def test_status_has_the_error_of_the_last_tick_until_one_succeeds(assist, machine):
    machine.install("cron")
    in_the_way = assist.write("tasks", "not a folder")
    assert machine.fire().returncode
    assert "tasks cannot be read" in machine.status(env={"ASSIST_NOW": None}, expect="check-failed")["problems"][0]
    in_the_way.unlink()
    assert machine.fire().returncode == 0
    assert machine.status(env={"ASSIST_NOW": None})["problems"] == []


def test_a_timer_that_never_ticks_is_missed_after_three_periods(assist, machine):
    machine.install("cron", "--every", "5m")
    assert machine.status(now=later(minutes=14))["state"] == "alive"
    assert "no tick since" in assist("schedule", "status", now=later(minutes=15), expect="check-failed").out
    assert "timer stopped" in assist("status", now=later(minutes=15)).out


@pytest.mark.parametrize("backend", BACKENDS)
def test_status_notices_a_timer_that_was_stopped_by_hand(machine, backend):
    machine.install(backend)
    for path in machine.state.iterdir():
        path.unlink()
    assert "assist schedule install" in machine.status(expect="check-failed")["problems"][0]


def test_other_crontab_lines_stay_byte_for_byte(assist, machine):
    many = OTHER_LINES * 3000
    machine.crontab.write_bytes(many)
    machine.install("cron")
    after = b"#" + machine.cron_lines()[0] + b"\n@daily true\n"
    machine.crontab.write_bytes(machine.crontab.read_bytes() + after)
    machine.install("cron", "--every", "5m")
    assert machine.crontab.read_bytes() == many + machine.cron_lines()[0] + b"\n" + after
    assist("schedule", "remove")
    assert machine.crontab.read_bytes() == many + after


@pytest.mark.slow
def test_roots_that_install_and_remove_at_once_lose_no_line(assist, machine):
    def start(verb, name, *flags):
        (home := assist.scratch / name).mkdir(exist_ok=True)
        return assist.start("schedule", verb, *flags, env={"HOME": home, "ASSIST_HOME": home / "root"})

    leaving = start("install", "leaving", "--backend", "cron")
    leaving.communicate()
    crontab = machine.tools / "crontab"
    crontab.write_text(crontab.read_text().replace("-) cat", "-) sleep 0.1; cat"))  # a slow write widens the race
    racers = [start("remove", "leaving"), *(start("install", name, "--backend", "cron") for name in "abc")]
    assert [racer.communicate() and racer.returncode for racer in racers] == [0] * 4
    assert sorted(re.search(rb"(\w+)/root/var", line)[1] for line in machine.cron_lines()) == [b"a", b"b", b"c"]


def test_a_last_line_without_a_line_break_stays_its_own(machine):
    machine.crontab.write_bytes(b"@daily true")
    machine.install("cron")
    assert machine.crontab.read_bytes().startswith(b"@daily true\n* * * * * /bin/sh ")


def test_an_unreadable_crontab_is_not_an_empty_one(assist, machine):
    machine.crontab.write_bytes(OTHER_LINES)
    machine.refuse("crontab -l")
    assert "cannot be read" in machine.install("cron", expect="io").err
    assert "cannot be read" in assist("schedule", "remove", expect="io").err
    assert machine.status(expect="partial")["installed"] is None
    assert (machine.crontab.read_bytes(), assist.files()) == (OTHER_LINES, {})


def test_a_user_who_may_not_use_cron_can_use_systemd(assist, machine):
    machine.refuse("crontab")
    assert "cannot tell whether cron" in machine.install("systemd").err
    assist("schedule", "remove")
    assert machine.timers() == []


@pytest.mark.parametrize(
    ("every", "fields"),
    [("60s", "* * * * *"), ("15m", "*/15 * * * *"), ("60m", "0 * * * *"), ("6h", "0 */6 * * *"), ("1d", "0 0 * * *")],
)
def test_cron_periods(machine, every, fields):
    assert f"\n{fields} /bin/sh " in machine.install("cron", "--every", every, "--print").out


@pytest.mark.parametrize(
    ("backend", "every", "root", "fix"),
    [
        ("cron", "30s", "root", "tick --loop"),
        ("cron", "7m", "root", "divide an hour"),
        ("cron", "90m", "root", "divide a day"),
        ("cron", "1m", "/".join(["%" * 100] * 3), "short link"),
        ("launchd", "5s", "root", "10s"),
        ("systemd", "2d", "root", "at most 1d"),
        ("systemd", "", "root", "like 30m"),
        ("systemd", "1m", "two\nlines", "line break"),
        ("upstart", "1m", "root", "systemd, launchd, cron"),
    ],
)
def test_what_cannot_be_expressed_is_refused_with_the_fix(assist, machine, backend, every, root, fix):
    machine.move_root(root)
    assert fix in machine.install(backend, "--every", every, expect="invalid").err
    assert not (assist.root.exists() or machine.timers() or machine.entries())


def test_the_systemd_units(assist, machine):
    machine.move_root(AWKWARD)
    machine.install("systemd", "--every", "90s", env={"XDG_CONFIG_HOME": assist.home / "config"})
    service, timer = machine.entry(".service"), machine.entry(".timer")
    assert timer.parent == assist.home / "config/systemd/user"
    assert "KillMode=process" in lines_of(service) and "OnUnitActiveSec=90s" in lines_of(timer)
    assert {"SyslogLevel=err", "LogLevelMax=err"} <= set(lines_of(service))  # "left-over process" is a warning
    analyze = shutil.which("systemd-analyze") or pytest.skip("no systemd-analyze")

    def verify(**environment):
        environment.update(HOME=assist.home, XDG_RUNTIME_DIR=machine.state)
        argv = [analyze, "--user", "verify", service, timer]
        done = subprocess.run(argv, env=environment, capture_output=True, encoding="utf-8", check=True)
        return done.stdout + done.stderr

    assert verify() == ""
    # The dump has the words as systemd parsed them, quoted for a shell. It turns $$ into $ only at the start.
    parsed = re.search(r'Command Line: /bin/sh "(.*)"', verify(SYSTEMD_LOG_LEVEL="debug"))[1]
    assert re.sub(r"\\(.)", r"\1", parsed) == f"{assist.root}/var/tick.sh".replace("$", "$$")


def test_remove_leaves_systemd_no_failed_unit(assist, machine):
    machine.install("systemd")
    for suffix in (".service", ".timer"):
        (machine.state / f"failed-{machine.entry(suffix).name}").touch()
    assist("schedule", "remove")
    assert list(machine.state.iterdir()) == []


@pytest.mark.parametrize(("backend", "tool"), [("systemd", "systemctl"), ("launchd", "launchctl")])
def test_status_cannot_tell_outside_a_login_session(machine, backend, tool):
    machine.install(backend)
    machine.refuse(tool)
    status = machine.status(expect="partial")
    assert (status["installed"], status["problems"]) == (True, [])
    assert "cannot tell" in status["warnings"][0]
    assert "no tick since" in machine.status(now=later(hours=1), expect="check-failed")["problems"][0]


def test_lingering_is_checked(machine):
    assert "linger" not in machine.install("systemd").err
    (machine.state / "linger").write_text("no")
    assert "loginctl enable-linger" in machine.install("systemd").err
    machine.lose("loginctl")
    assert "cannot tell whether lingering" in machine.status()["warnings"][0]


@pytest.mark.skipif(sys.platform != "linux", reason="macOS starts cron on demand")
def test_a_missing_cron_daemon_is_pointed_out(machine):
    warning = machine.install("cron").err
    processes = subprocess.run(["ps", "-A", "-o", "stat=,comm="], capture_output=True, check=True).stdout
    is_running = re.search(rb"(?m)^[^Z]\S* +f?crond?$", processes) is not None
    assert ("no cron daemon" in warning) != is_running


def test_the_launch_agent(machine):
    machine.install("launchd", "--every", "2m")
    path = machine.entry(".plist")
    agent = plistlib.loads(path.read_bytes())
    assert (agent["Label"], agent["StartInterval"], agent["AbandonProcessGroup"]) == (path.stem, 120, True)
    assert agent["ProcessType"] == "Interactive"


@pytest.mark.slow
def test_a_launch_agent_that_stays_loaded_is_not_called_removed(assist, machine):
    machine.install("launchd")
    machine.refuse("launchctl bootout")
    assert "not allowed" in assist("schedule", "remove", expect="io").err
    assert machine.status()["installed"]


def test_folders_that_macos_denies_are_named_with_the_cure(assist, machine):
    for name in ("Desktop/app", "Downloads/site", "Documents/notes", "Documents-old"):
        (assist.home / name).mkdir(parents=True)
    assist.add("No command", "--repo", assist.home / "Documents/notes")
    assist.add("Elsewhere", "--command", "true", "--repo", assist.home / "Documents-old")
    assert machine.install("launchd").err == ""
    assist.add("Tests", "--command", "true", "--repo", assist.home / "Desktop/app")
    assist("goal", "start", "g", "--dir", assist.home / "Downloads/site", "--step", "one", "--runner", "true")
    (warning,) = machine.status()["warnings"]
    assert f"needs {assist.home}/Desktop/app, {assist.home}/Downloads/site;" in warning
    (assist.scratch / "link").symlink_to(assist.home / "Documents")
    machine.move_root("link/root")
    assert re.search(r"/root; .* /bin/sh Full Disk Access", machine.install("launchd").err)
