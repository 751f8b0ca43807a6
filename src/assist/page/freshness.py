"""How an open page keeps up with its file, and tells when nothing rewrites that."""

from __future__ import annotations

from assist.config import Config
from assist.heartbeat import MISSED_PERIODS, Heartbeat
from assist.home import Home
from assist.page.markup import Html, command, tag
from assist.system import paths
from assist.timing import durations
from assist.timing.instants import MINUTE, Instant

RELOAD_SECONDS = 30

SCRIPT = f"""
const notice = document.getElementById("stale"), heading = document.title, loaded = Date.now();
const panels = [...document.querySelectorAll("details")];

// What is unfolded survives a reload.
for (const panel of panels) {{
  panel.open = (history.state || []).includes(panel.id);
  panel.ontoggle = () => history.replaceState(panels.filter(each => each.open).map(each => each.id), "");
}}

function showAge() {{
  const age = Date.now() - notice.dataset.written, minutes = Math.round(age / 60000);
  notice.hidden = Math.abs(age) < notice.dataset.freshFor;
  document.body.classList.toggle("stale", !notice.hidden);
  document.title = notice.hidden ? heading : "Out of date · assist";
  document.getElementById("age").textContent =
    age < 0 ? "by a clock that is ahead of this one" :
    minutes < 120 ? minutes + " minutes ago" :
    minutes < 2880 ? Math.round(minutes / 60) + " hours ago" : Math.round(minutes / 1440) + " days ago";
}}

showAge();
setInterval(() => {{
  showAge();
  // Not while someone is copying a command.
  const patience = getSelection().isCollapsed ? {RELOAD_SECONDS}000 : {4 * RELOAD_SECONDS}000;
  if (Math.abs(Date.now() - loaded) >= patience) location.reload();
}}, 5000);
"""


def ticked_path(home: Home) -> str:
    """The page that every tick rewrites, if there is one."""
    config = Config(home)
    page = config.get("tick", "report")
    return page and paths.real(config.path(page))


def stale_notice(home: Home, path: str, now: Instant) -> Html:
    """Hidden until the script finds the page too old."""
    if path and paths.real(path) == ticked_path(home):
        period = max(durations.length(Heartbeat(home, now).period), MINUTE)
        advice = ["The timer should have rewritten it: ", command("assist schedule status")]
    else:
        period = MINUTE
        advice = ["To keep a page fresh, set ", tag("code", "report = FILE"), " under [tick] in config.ini."]
    return tag(
        "div.notice",
        tag("strong", "This page is out of date."),
        tag("p", "It was written ", tag("span", id="age"), ". ", *advice),
        id="stale",
        role="alert",
        hidden="hidden",
        data_written=str(now // 1000),
        data_fresh_for=str(MISSED_PERIODS * period // 1000),
    )
