import re
import subprocess

import pytest

from support.harness import PROJECT
from support.terminal import Terminal, plain

DOCS = PROJECT / "docs"
PAGES = {page: page.read_text(encoding="utf-8") for page in (*DOCS.glob("*.md"), *PROJECT.glob("*.md"))}


def words(line):
    return " ".join(re.sub(r"\d+\.\ds", "0.0s", line).split())


def test_the_tutorial_runs_and_shows_what_it_says(assist):
    script, promised = [], []
    for kind, block in re.findall(
        r"```(\w+)\n(.*?)```", PAGES[DOCS / "tutorial.md"].partition("## Set it up")[0], re.S
    ):
        for line in block.splitlines():
            if kind == "sh" or line.startswith("$ "):
                script.append(line.removeprefix("$ "))
            elif line:
                promised.append(words(line))
    (path := assist.scratch / "tutorial.sh").write_text("\n".join(script) + "\n")
    environment = assist.environment(env={"PATH": f"{assist.bin}:{assist.env['PATH']}", "ASSIST_HOME": None})
    assist.start = lambda **streams: subprocess.Popen(["sh", path], env=environment, **streams)
    code, screen = Terminal(assist).finish()
    redrawing = r"\x1b\[\d+F\x1b\[J"  # of the live view, if a run is slow enough to be shown in it
    shown = map(words, re.sub(redrawing, "", plain(screen)).splitlines())
    assert ([line for line in promised if line not in shown], code) == ([], 0), screen  # in this order
    assert [each.name for each in assist.home.iterdir()] == ["try"]


def test_every_link_leads_to_a_page_and_a_heading():
    def anchors(page):
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", page)}

    broken = []
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text):
            target = (page.resolve().parent / name).resolve() if name else page
            if not target.exists() or (anchor and anchor not in anchors(PAGES[target])):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_help_lists_every_page_and_needs_no_root(assist):
    contents = assist("help", env={"ASSIST_HOME": None, "HOME": None}).out
    assert {"README", *re.findall(r"`assist help ([a-z]+)`", contents)} == {page.stem for page in DOCS.glob("*.md")}


def test_a_page_has_commands_for_links_and_no_pictures(assist):
    page = assist("help", "overnight", env={"LC_ALL": "C"}).out
    assert "goal reference (`assist help goals`)" in page
    assert "·" in page
    assert "](" not in page


def test_a_terminal_gets_the_pager(assist):
    _, screen = Terminal(assist, "help", "Concepts", env={"PAGER": "head -n 1", "TERM": "xterm"}).finish()
    assert screen == "# Concepts\n"


@pytest.mark.parametrize("call", ["goal", "tasks add", "patrol run"])
def test_help_for_a_command_is_its_own(assist, call):
    assert assist("help", *call.split()).out == assist(*call.split(), "--help").out


def test_an_unknown_topic_names_those_that_mention_it(assist):
    assert "overnight" in assist("help", "goal answer", expect="usage").err
    assert "lists the topics" in assist("help", "../README", expect="usage").err
