import os
import subprocess

import pytest

pytestmark = pytest.mark.windows


def spellings(path):
    return [path.replace("/", "\\"), path.lower(), f"/c{path[2:]}".upper(), "\\\\?\\" + path.replace("/", "\\")]


def claim(assist, owner, domain, **options):
    return assist("lock", "claim", owner, "--domains", domain, **options)


def test_every_spelling_is_the_same_root_and_folder(assist, here):
    (assist.scratch / "App").mkdir()
    task = assist.add("here", "--repo", ".\\app")
    assert assist.record(task)["repo"] == f"{here}/App"
    for root, folder in zip(spellings(f"{here}/root"), spellings(f"{here}/App")):
        assert [row[0] for row in assist("tasks", "list", "--repo", folder, env={"ASSIST_HOME": root}).rows] == [task]
    assert task in assist("next", cwd=assist.scratch / "App").out
    assert task not in assist("next", cwd=assist.home).out
    assist("tasks", "list", env={"ASSIST_HOME": "C:root"}, expect="no-root")


def test_every_spelling_is_the_same_domain(assist, here):
    claim(assist, "first", f"{here}/Not/Made")
    for domain in [*spellings(f"{here}/Not/Made/Yet"), ".\\not", "c:\\"]:
        claim(assist, "second", domain, expect="busy")
    claim(assist, "label", "App\\API")
    claim(assist, "second", "app/api/x", expect="busy")
    claim(assist, "second", f"D{here[1:]}/Not/Made")


def test_the_root_is_in_home_or_else_in_the_users_profile(assist, wine, python):
    task = assist.add("x", env={"ASSIST_HOME": None})
    assert (assist.home / ".assist/tasks" / task).exists()
    # Wine sets USERPROFILE itself, so the variables are changed on its side.
    script = "import os, subprocess, sys; os.environ['USERPROFILE'] = os.environ.pop('HOME'); subprocess.run([sys.executable, *sys.argv[1:]])"  # noqa: E501
    argv = [python, "-c", script, assist.bin / "assist.pyz", "tasks", "list"]
    environment = assist.environment(env={"ASSIST_HOME": None})
    assert task.encode() in subprocess.run(argv, env=environment, input=b"", capture_output=True).stdout


def test_file_events_follow_any_spelling(assist, here):
    folder = assist.scratch / "Locks"
    folder.mkdir()
    (folder / "Docs.LOCK").touch()
    assist.write("config.ini", f"[event wp-merged]\r\npath = {spellings(here)[0].lower()}\\locks\\*.lock\r\n")
    log = assist.write("state/errors.log", b"old\r\n")
    merged, logged = assist.add("a", "--on", "wp-merged"), assist.add("b", "--on", "error-logged")
    assert {each["verdict"] for each in assist.verdicts().values()} == {"waiting"}
    os.remove(folder / "Docs.LOCK")
    log.write_bytes(b"old\r\nnew\r\n")
    verdicts = assist.verdicts(env={"ASSIST_HOME": f"/c{here[2:]}/ROOT"})
    assert (verdicts[merged]["verdict"], verdicts[logged]["verdict"]) == ("due", "due")


def test_the_page_is_written_and_replaced(assist, here):
    assist("report", "--output", spellings(f"{here}/page.html")[0])
    assist.add("回电")
    assert assist("report", "--output", f"/c{here[2:]}/page.html").out == f"{here}/page.html\n"
    assert "回电" in (assist.scratch / "page.html").read_text("utf-8")


def test_a_goal_cannot_have_a_name_that_windows_would_mistake(assist):
    assist("goal", "start", "Night", "--dir", ".", "--step", "one")
    for name in ("con", "NUL.txt", "a."):
        assert "Windows" in assist("goal", "start", name, "--dir", ".", "--step", "x", expect="invalid").err
    assert "the goal Night" in assist("goal", "start", "night", "--dir", ".", "--step", "x", expect="invalid").err


def test_cmd_runs_assist_and_gets_its_exit_code(assist, wine, here, python):
    folder = assist.scratch / "bin"
    assist("install", folder)
    assist("install", folder)  # over its own files
    environment = assist.environment(env={"ASSIST_PYTHON": None, "ASSIST_HOME": f"{here}/root", "LC_ALL": "C.UTF-8"})

    def in_cmd(*words):
        argv = [wine / "wine", "cmd", "/c", "bin\\assist.cmd", *words]
        return subprocess.run(argv, cwd=assist.scratch, env=environment, input=b"", capture_output=True)

    assert assist.record(in_cmd("tasks", "add", "two words").stdout.decode().strip())["title"] == "two words"
    assert in_cmd("tasks", "done", "00000000").returncode == 4
    assert b"python=C:/py/python.exe\n" in (folder / "tasks.sh").read_bytes()


def test_a_drive_that_is_not_there_is_an_error_with_its_name(assist):
    assert "Q:" in assist("add", "x", env={"ASSIST_HOME": "Q:\\no"}, expect="io").err


def test_a_subject_names_its_file_in_any_case(assist):
    lock = assist.write("state/wp/Parser.lock")
    task = assist.add("x", "--on", "wp-merged:parser")
    lock.unlink()
    assert assist.verdict(task) == "due"


def test_a_file_that_changes_only_its_letter_case_raises_no_event(assist):
    files = [assist.write(f"state/{folder}/Parser", "x") for folder in ("wp", "stage")]
    assist.add("x", "--on", "wp-merged")
    assist.add("y", "--on", "stage-changed")
    for file in files:
        file.rename(file.with_name("parser"))
    assert {each["verdict"] for each in assist.verdicts().values()} == {"waiting"}


def test_a_folder_of_one_letter_behind_a_backslash_is_no_drive(assist):
    claim(assist, "first", "\\a\\src")
    claim(assist, "second", "C:\\a\\src", expect="busy")
