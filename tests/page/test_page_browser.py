"""The monitor page in Chromium. ASSIST_TEST_SCREENSHOTS names a folder for a picture of each view."""

import os
import shutil
from datetime import datetime

import pytest

from support.harness import NOW, Assist, later

pytestmark = pytest.mark.browser

WIDTHS = {"desktop": 1280, "phone": 360}
MARKUP = "</title></pre><img src=x onerror=alert(1)><script>alert(1)</script> \"'&amp;"
CHINESE = "审阅发布说明并更新变更日志，然后通知所有相关的维护者和测试人员"
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
STICKING_OUT = """[...document.querySelectorAll('body *')]
    .filter(each => !each.closest('[role=rowheader]') && each.getBoundingClientRect().right > innerWidth)
    .map(each => each.outerHTML.slice(0, 80))"""


def empty(assist):
    return "There is no book here yet"


def awkward(assist):
    for title in (MARKUP, CHINESE, "W" * 300, "\u202eevil"):
        assist.add(title, "--action", title, "--due", later(minutes=1))
        assist.add(title + " later", "--cron", "0 10 * * MON-FRI", "--due", later(days=3))
        check = assist.add(title + " check", "--every", "1h", "--command", 'cat "$ASSIST_TASK_ID"; false')
        assist.write(check, f"第一行\n{title}")
    assist("patrol", "run", expect="check-failed")
    assist("goal", "start", "parser", "--dir", assist.home, "--objective", MARKUP)
    assist("goal", "block", "parser", "--need", MARKUP + CHINESE)
    assist("lock", "claim", "docs-pass", "--domains", "文档/" + "w" * 80)
    return MARKUP


def crowded(assist):
    shapes = (["--due", later(minutes=1)], [], ["--at", later(days=2)], ["--every", "1d"], ["--command", "true"])
    for shape, flags in enumerate(shapes):
        task = assist.add(f"Task {shape}-0 任务", *flags)
        record = assist.path(task).read_text()
        for number in range(1, 200):
            name = f"{task}{number:02x}"
            assist.write(f"tasks/{name}", record.replace(task, name).replace("-0 ", f"-{number} ")).chmod(0o600)
    return "200 things need you"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "these tests need `chromium` on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def tab(browser):
    """Its clock is the tests', and whatever goes wrong in it fails the test."""
    tab, complaints = browser.new_page(), []
    tab.clock.install(time=datetime.fromisoformat(later(minutes=2).replace("Z", "+00:00")))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", complaints.append)
    tab.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    yield tab
    tab.close()
    assert complaints == []


@pytest.fixture(scope="module", params=[empty, awkward, crowded])
def book(request, installed, tmp_path_factory):
    assist = Assist(installed, tmp_path_factory.mktemp("book"))
    words = request.param(assist)
    return request.param.__name__, write(assist, later(minutes=2)), words


def write(assist, now=NOW):
    assist("report", "--output", "page.html", now=now)
    return (assist.scratch / "page.html").as_uri()


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", WIDTHS)
def test_the_page_fits_and_stands_alone(tab, book, width, scheme):
    (name, address, words), requests = book, []
    tab.set_viewport_size({"width": WIDTHS[width], "height": 800})
    tab.emulate_media(color_scheme=scheme)
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(address)
    for summary in tab.locator("summary").all()[:4]:
        summary.click()
    if folder := os.environ.get("ASSIST_TEST_SCREENSHOTS"):
        tab.screenshot(path=f"{folder}/{name}-{width}-{scheme}.png", full_page=True)

    assert words in tab.inner_text("body")
    assert requests == [address]
    assert tab.evaluate("document.documentElement.scrollWidth") <= WIDTHS[width]
    assert tab.evaluate(STICKING_OUT) == []
    assert (tab.locator("img, [onerror]").count(), tab.locator("script").count()) == (0, 1)
    red = tab.evaluate(r"+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]")
    assert red < 40 if scheme == "dark" else red > 220
    assert tab.locator("#stale").is_hidden()


def test_it_reloads_itself_and_keeps_what_is_unfolded(assist, tab):
    assist.add("Tests pass", "--every", "1h", "--command", "echo 212 passed")
    assist("patrol", "run")
    tab.goto(write(assist))
    tab.click("summary")
    tab.wait_for_function("() => history.state?.length")
    assist.add("Something new", "--every", "1d")
    write(assist)
    with tab.expect_event("load"):
        tab.clock.fast_forward("00:35")
    assert tab.inner_text("h1") == "1 task is due"
    assert tab.locator("pre").is_visible()


def test_it_says_when_nothing_rewrites_it_and_recovers(assist, tab):
    assist.add("Later", "--at", later(days=1))
    tab.goto(write(assist))
    with tab.expect_event("load"):
        tab.clock.fast_forward("10:00")
    assert tab.locator("#stale").is_visible()
    assert "12 minutes ago" in tab.inner_text("#stale")
    assert tab.title().startswith("Out of date")
    if folder := os.environ.get("ASSIST_TEST_SCREENSHOTS"):
        tab.screenshot(path=f"{folder}/stale.png")
    write(assist, later(minutes=12))
    with tab.expect_event("load"):
        tab.clock.fast_forward("00:35")
    assert tab.locator("#stale").is_hidden()
