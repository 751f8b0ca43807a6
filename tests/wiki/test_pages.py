"""What is published, and what other machines see of it."""

import random
import shutil

import pytest
from markdown_it import MarkdownIt

from assist.errors import Invalid
from assist.wiki import markup
from assist.wiki.machines import Machine
from assist.wiki.reading import Page
from support.harness import later
from support.wikis import INDEX, Book, Wiki

TITLES = [
    "[a link](https://example.com) ![image](x.png) [[Home]] [^1]",
    "https://example.com www.example.com me@example.com <https://example.com>",
    "@all #123 !7 GH-12 :tada: ~label $x$ 0123abcd",
    "<script>alert(1)</script> <!-- open &amp; \\",
    "[x] *not* __ticked__ ~~at all~~ | ` `` `code`",
    "1. first",
    "- second",
    "# third",
    "Fake · `0123abcd` <!-- 0123abcd 0 --> <!-- assist 99-0123abcd -->",
    "Don't re-run it (yet), 好嗎？",
]


@pytest.mark.slow
def test_titles_stay_literal_when_rendered(assist, book):
    titles = {assist.add(title): title for title in TITLES}
    titles |= {assist.add(f"{title} too", "--kind", "check"): f"{title} too" for title in TITLES[4:8]}
    book.sync()
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(book.text)
    items = [token.children for token in tokens if token.type == "inline" and token.level == 3]
    assert len(items) == len(titles)
    for *shown, task_id, _, mark in items:
        assert {part.type for part in shown} <= {"text", "code_inline"}
        assert mark.type == "html_inline"
        assert "".join(part.content for part in shown).removeprefix("[ ] ").startswith(titles[task_id.content])
        # Forges look for mentions, references, emoji and addresses in the rendered text, but not in code.
        prose = "".join(part.content for part in shown if part.type == "text")
        assert not set(prose) & set("@#!:~$.<")
    assert "Don't re-run it (yet), 好嗎？" in book.text
    assert [row[0] for row in book.sync().rows] == ["unchanged"]


@pytest.mark.slow
def test_commands_and_their_output_stay_on_the_machine(assist, book, wiki):
    config = f"[sync]\nremote = {wiki.path}\n[event build]\nwatch = command\ncommand = echo private >&2; false\n"
    assist.write("config.ini", config)
    assist.add("Tests pass", "--kind", "check", "--every", "1h", "--command", "echo private; false")
    assist.add("After the build", "--on", "build", "--action", "private words")
    for hours in range(3):
        assist("patrol", "run", now=later(hours=hours), expect=None)
    book.sync(now=later(hours=3), expect="partial")
    assert "1 task failing" in book.text
    assert "event source in trouble" in book.text
    assert b"private" not in wiki.git("log", "--patch")


@pytest.mark.slow
def test_time_and_passing_checks_make_no_commit(assist, book, wiki):
    assist.add("Tests pass", "--kind", "check", "--every", "1h", "--command", "true")
    assist.add("Daily", "--every", "1d")
    assist("patrol", "run")
    book.sync()
    tip = wiki.tip
    book.sync(now=later(hours=2))
    assist("patrol", "run", now=later(hours=3))
    book.sync(now=later(hours=3), env={"TZ": "Asia/Taipei"})
    assert wiki.tip == tip


@pytest.mark.slow
def test_machines_see_each_other(assist, book, wiki):
    assert "run `assist sync`" in assist("status", "--machines").err
    other = book.neighbour("other")
    task = other.assist.add("Ask @ops", "--due", "2027-01-01")
    other.sync()
    other.append("a \x1b[31mnote\n")
    book.sync()
    shutil.rmtree(wiki.path)
    book.sync(expect="not-found")
    mine, theirs = assist("status", "--machines", "--json").json["machines"]
    assert (mine["page"], mine["this"], theirs["page"]) == (book.page, True, other.page)
    assert theirs["health"] == "1 task overdue, no timer"
    text = "Ask @ops — deadline 2027-01-01 23:59 UTC"
    assert theirs["lines"][0] == {"section": "Overdue", "id": task, "box": "open", "text": text}
    shown = assist("status", "--machines")
    assert f"[ ] {task}  {text}" in shown.out
    assert "\x1b" not in shown.out
    assert "the last sync failed" in shown.err


@pytest.mark.slow
def test_the_index_links_the_machines_and_spares_peoples_text(book, wiki):
    other = book.neighbour("other")
    other.sync()
    wiki.put(INDEX, wiki.read(INDEX) + "Ask in the chat first.\n")
    book.sync()
    assert all(f"]({each.page[:-3]})" in wiki.read(INDEX) for each in (book, other))
    wiki.put(other.page, None)
    book.sync()
    assert other.page[:-3] not in wiki.read(INDEX)
    assert wiki.read(INDEX).endswith("Ask in the chat first.\n")
    wiki.put(INDEX, "Our own list\n")
    assert "left alone" in book.sync().err
    assert (wiki.read(INDEX), wiki.read("Home.md")) == ("Our own list\n", "Welcome\n")


def test_the_page_belongs_to_the_book_not_to_its_host_and_path(assist, book, wiki, tmp_path):
    book.sync()
    moved = assist.root.rename(tmp_path / "moved")
    shutil.rmtree(moved / "var")
    assert assist("sync", env={"ASSIST_HOME": moved}).rows[-1][1] == book.page
    assert Book(assist, wiki).sync().rows[-1][1] != book.page


@pytest.mark.slow
def test_a_copied_root_must_choose(assist, book, wiki, tmp_path):
    book.sync()
    copy = {"ASSIST_HOME": shutil.copytree(assist.root, tmp_path / "copy")}
    tip = wiki.tip
    assert "--page new" in book.sync(env=copy, expect="refused").err
    book.sync("--page", "keep", env={**copy, "ASSIST_UNATTENDED": 1}, expect="refused")
    assert wiki.tip == tip
    assert book.sync("--page", "keep", env=copy).rows == [["written", book.page]]
    assert "another copy" in book.sync(expect="refused").err
    assert book.sync("--page", "new").rows[-1][1] != book.page
    assert book.sync().rows[-1][0] == book.sync(env=copy).rows[-1][0] == "unchanged"


@pytest.mark.slow
def test_a_restored_root_can_keep_its_page(assist, book):
    book.sync()
    backup = (assist.root / "wiki.json").read_bytes()
    assist.add("Later work")
    book.sync()
    assist.write("wiki.json", backup)
    book.sync(expect="refused")
    book.sync("--page", "keep")
    assert book.sync().rows == [["unchanged", book.page]]
    assist.write("wiki.json", "[]")
    assert "wiki.json is damaged" in book.sync(expect="invalid").err


@pytest.mark.slow
def test_links_and_huge_files_in_the_wiki_stay_off_the_disk(assist, book, wiki, tmp_path):
    book.sync()
    (outside := tmp_path / "outside").write_text("- [ ] not from the wiki\n")
    wiki.put(f"assist_{'0' * 40}.md", "x" * (9 << 20))
    (wiki.clone / INDEX).unlink()
    (wiki.clone / INDEX).symlink_to(outside)
    wiki.commit()
    assert "no plain file" in book.sync().err
    assert "over 8 MiB" in assist("status", "--machines", expect="partial").err
    (wiki.clone / book.page).unlink()
    (wiki.clone / book.page).symlink_to(outside)
    wiki.commit()
    book.sync(expect="invalid")
    assert outside.read_text() == "- [ ] not from the wiki\n"
    assert sum(map(len, assist.files().values())) < 1 << 20
    assert not [path for path in (assist.root / "var").rglob("*") if path.lstat().st_mode & 0o077]


def test_a_wiki_with_sha256_objects(assist, tmp_path):
    book = Book(assist, Wiki(tmp_path, "--object-format=sha256"))
    book.sync()
    assert "Health" in book.text


@pytest.mark.slow
def test_fuzzed_pages_are_read_or_refused(assist, book):
    for title in TITLES[:5]:
        assist.add(title, "--every", "1d")
    book.sync()
    whole, chance, refused = book.text, random.Random(6), 0
    pieces = ["\n", "\r", "\0", "- [x] ", "[", "```", "<!-- ", " -->", "· `", "\udcff", "\u2028", "9" * 5000]
    pieces += [piece * 3000 for piece in (" ", "`", "` ", "<!-- ", "- ", "· `0123abcd")]
    for _ in range(600):
        text = whole
        for _ in range(chance.randint(1, 6)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(pieces) + text[at + chance.choice([0, 0, 1, 40]) :]
        try:
            page = Page(book.page, text)
        except Invalid as error:
            assert "NUL" in str(error)
            refused += 1
            continue
        assert all(line.text in whole for line in page.lines if line.is_intact)
        assert all("\n" not in entry.text for entry in Machine(book.page, text, True).entries)
    assert 0 < refused < 300


def test_any_title_reads_back_as_our_own_line():
    chance = random.Random(7)
    pieces = [*"`[]()x1.-*·<>!\\ ", "<!--", "-->", "0123abcd", "[x]", "好", " ", " "]
    for _ in range(3000):
        title = " ".join("".join(chance.choices(pieces, k=chance.randint(1, 9))).split()) or "a"
        (line,) = Page("page", markup.marked("page", f"{markup.literal(title)} · `89abcdef`", "- ")).lines
        assert (line.is_intact, line.has_box, line.task_id) == (True, False, "89abcdef"), title
        assert markup.plain(markup.literal(title)) == title
