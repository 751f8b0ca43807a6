"""Rivals, rejections and kills."""

import shutil
import subprocess
from itertools import count

import pytest

from support.harness import later, wait_until
from support.wikis import INDEX, ticked

pytestmark = pytest.mark.slow

# Runs `assist sync`, and breaks it just after its Nth rename or start of a child process.
BREAKER = """
import os, subprocess, sys
archive, how, left = sys.argv[1], sys.argv[2], int(sys.argv[3])
def counted(real):
    def call(*args, **options):
        global left
        result = real(*args, **options)
        left -= 1
        if left == 0 and how == "kill":
            os.kill(os.getpid(), 9)
        if left == 0:
            raise OSError(28, "No space left on device")
        return result
    return call
os.replace = counted(os.replace)
if how == "kill":
    subprocess.Popen = counted(subprocess.Popen)
sys.path.insert(0, archive)
sys.argv[1:] = ["sync"]
from assist.cli.main import main
main()
"""


def test_ten_books_at_once(book, wiki):
    books = [book, *(book.neighbour(f"machine{number}") for number in range(9))]

    def sync_all():
        processes = [each.assist.start("sync") for each in books]
        for each, process in zip(books, processes):
            out, err = process.communicate(timeout=120)
            assert process.returncode == 0, err
            each.page = out.decode().split()[-1]

    tasks = [each.assist.add("Own task") for each in books]
    sync_all()
    wiki.pull()
    for number, (each, task) in enumerate(zip(books, tasks)):
        (wiki.clone / each.page).write_text(ticked(each.text, task) + f"- [ ] For {number}\n", encoding="utf-8")
    wiki.commit()
    sync_all()
    for number, each in enumerate(books):
        assert {task["title"]: task["state"] for task in each.tasks()} == {
            "Own task": "done",
            f"For {number}": "pending",
        }
        assert f"- [ ] For {number} · " in each.text
        assert each.page[:-3] in wiki.read(INDEX)


def test_an_edit_between_fetch_and_push_survives(book, wiki):
    book.sync()
    book.append("- [ ] Early\n")
    book.save(book.text + "- [ ] Late\nand a note\n", push=False)
    rival = f'env -i "$git" -C "{wiki.clone}" push -q "{wiki.path}" pages 2>/dev/null'
    env = book.wrap_git(f'case " $* " in *" push "*) {rival} ;; esac\nexec "$git" "$@"')
    assert [row[0] for row in book.sync(env=env).rows] == ["added", "added", "written"]
    assert book.titles() == ["Early", "Late"]
    assert "and a note" in book.text


def test_a_wiki_that_rejects_every_push_gets_nothing_applied_twice(assist, book, wiki):
    task = assist.add("Once")
    book.sync()
    book.save(ticked(book.text, task) + "- [ ] New\n")
    hook = wiki.hook("pre-receive", "echo the wiki is read-only >&2; exit 1")
    assert "the wiki is read-only" in book.sync(expect="refused").err
    (new,) = [each["id"] for each in book.tasks() if each["origin"] == "wiki"]
    assist("tasks", "done", new)
    assist("tasks", "reopen", task)
    before = assist.files("tasks")
    hook.unlink()
    book.sync(now=later(hours=1))
    assert assist.files("tasks") == before


@pytest.mark.parametrize("how", ["kill", "full disk"])
def test_broken_at_any_step_and_run_again(assist, book, wiki, python, archive, how):
    task = assist.add("Each minute", "--every", "1m")
    book.sync()
    for step in count(1):
        book.save(ticked(book.text, task) + f"- [ ] Line {step}\n")
        env = assist.environment(now=later(minutes=step))
        broken = subprocess.run([python, "-c", BREAKER, archive, how, str(step)], env=env, capture_output=True)
        assert broken.returncode in (0, -9 if how == "kill" else 7), broken.stderr
        book.sync(now=later(minutes=step, seconds=5))
        assert book.text.count(f"Line {step} ") == 1
        assert assist.record(task)["last_run"] == later(minutes=step, seconds=-1)
        if broken.returncode == 0:
            break
    assert step > 8
    assert book.titles() == sorted(["Each minute", *(f"Line {number + 1}" for number in range(step))])


def test_a_first_sync_killed_after_its_push_keeps_its_page(book, wiki):
    env = book.wrap_git('"$git" "$@" || exit\ncase " $* " in *" push "*) kill -9 $PPID ;; esac')
    book.sync(env=env, expect=-9)
    assert book.sync().rows[-1][0] == "unchanged"
    assert wiki.git("ls-tree", "--name-only", "HEAD").decode().split() == sorted(["Home.md", INDEX, book.page])


@pytest.mark.parametrize(("command", "lock"), [("fetch", "shallow"), ("fast-import", "refs/heads/outgoing")])
def test_a_git_killed_with_its_lock_held_blocks_nothing(book, command, lock):
    book.sync()
    book.append("- [ ] New\n")
    killed = f'touch "$GIT_DIR/{lock}.lock"; kill -9 $PPID $$'
    book.sync(env=book.wrap_git(f'case " $* " in *" {command} "*) {killed} ;; esac\nexec "$git" "$@"'), expect=-9)
    book.sync()
    assert book.titles() == ["New"]
    assert "- [ ] New · " in book.text


def test_the_mirror_needs_no_repair_and_does_not_grow(assist, book):
    book.sync()
    mirror = assist.root / "var/wiki/mirror"
    damages = [
        lambda repository: (repository / "shallow.lock").touch(),
        lambda repository: shutil.rmtree(repository / "objects/pack"),
        lambda repository: (mirror / "ready").write_text(f"{repository.stem} 100\n"),
    ]
    for number, damage in enumerate(damages):
        (old,) = mirror.glob("*.git")
        damage(old)
        book.append(f"- [ ] Line {number}\n")
        assert book.sync().rows[0][0] == "added"
        assert not old.exists()


def test_one_sync_at_a_time(assist, book, tmp_path):
    began, go = tmp_path / "began", tmp_path / "go"
    env = book.wrap_git(f'touch "{began}"\nuntil [ -e "{go}" ]; do sleep 0.02; done\nexec "$git" "$@"')
    first = assist.start("sync", env=env)
    try:
        wait_until(began.exists)
        book.sync(expect="busy")
    finally:
        go.touch()
        first.communicate(timeout=60)
    assert first.returncode == 0
