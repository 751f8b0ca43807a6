"""The review of each goal: its steps, a chart of its runs, and what is left to do."""

from __future__ import annotations

from assist.goals.views.chart import Bar, Chart
from assist.goals.views.review import TONES, Review, StepReview, dollars
from assist.goals.views.status import Activity, GoalStatus
from assist.page.markup import LONGEST_TEXT, Html, command, join, more, paragraph, tag, title
from assist.text import clip, first_of
from assist.timing.instants import Instant

_MOST_GOALS = 10
_MOST_STEPS = 60
_MOST_FILES = 6
_MOST_UNCOMMITTED = 12
_CHART_CELLS = 1000
_SIGNS = {"x": "✓", "-": "–", "?": "?", ">": "›", " ": ""}


def reviews(statuses: list[GoalStatus]) -> str:
    if not statuses:
        return ""
    cards = (tag("article.card.goal", *_review(Review(status))) for status in statuses[:_MOST_GOALS])
    heading = tag("h2", "Goals ", tag("span.count", f"{len(statuses):,}"))
    return tag("section", heading, *cards, more(len(statuses) - _MOST_GOALS, "assist goal status"), id="goals")


def _review(review: Review) -> list[str]:
    goal, status = review.goal, review.status
    steps, done = review.steps, sum(step.box == "x" for step in review.steps)
    # Of a long list, what is not simply done matters most.
    shown = steps if len(steps) <= _MOST_STEPS else [step for step in steps if step.tone != "good"][:_MOST_STEPS]
    top = tag(
        "div.row",
        tag("div.line", tag("h3", title(goal.name)), tag(f"span.badge.{TONES[goal.state]}", goal.state)),
        paragraph(goal.objective),
        tag("p.steps.quiet", tag("progress", value=str(done), max=str(len(steps) or 1)), " · ".join(review.totals)),
        paragraph(status.message if goal.state == "active" and not status.running else ""),
        *(_look(text, lines) for text, lines in review.looks()[:_MOST_STEPS]),
        *(_activity(agent, status.survey.now) for agent in status.agents()),
    )
    left_out = more(len(steps) - len(shown), f"assist goal status {goal.name}")
    return [top, _chart(status), tag("ul.plan-steps", *map(_step, shown)), left_out, _result(review)]


def _look(text: str, lines: list[str]) -> Html:
    return join(
        tag("p", tag("b.warn", "Look: "), clip(text, LONGEST_TEXT)), *(tag("p", tag("code", each)) for each in lines)
    )


def _activity(agent: Activity, now: Instant) -> Html:
    badge, facts = tag("span.badge.plan", "at work"), tag("span.quiet", " · ", agent.facts(now))
    return tag("p", badge, " ", title(agent.run.title), facts, paragraph(agent.latest_news(now)))


def _chart(status: GoalStatus) -> str:
    if not status.runs:
        return ""
    chart = Chart(status, _CHART_CELLS, narrowest=6)
    tracks = (
        tag(
            "div.lane",
            tag("span.quiet", f"Lane {lane}" if len(chart.lanes) > 1 else "Runs"),
            tag("svg", *map(_bar, bars), role="img"),
        )
        for lane, bars in chart.lanes.items()
    )
    legend = (tag(f"span.key.{TONES[result]}.{result}", f"{count} {result}") for result, count in chart.counts.items())
    axis = tag("div.axis.quiet", tag("span", chart.left_label), tag("span", *legend), tag("span", chart.right_label))
    return tag("div.row.night", *tracks, axis)


def _bar(bar: Bar) -> Html:
    """SVG, since the page's policy allows no style attribute."""
    run, left, width = bar.run, bar.start / _CHART_CELLS, (bar.end - bar.start) / _CHART_CELLS
    about = f"Run {run.number}: {run.title}: {bar.result}" + (f", {dollars(run.cost)}" if run.cost else "")
    place = {"x": f"{left:.1%}", "width": f"{width:.1%}", "height": "100%", "rx": "4"}
    return tag(f"rect.{TONES[bar.result]}.{bar.result}", tag("title", about), **place)


def _step(step: StepReview) -> Html:
    changed = [tag("code", name) for name in step.files[:_MOST_FILES]]
    if len(step.files) > _MOST_FILES:
        changed.append(tag("span", f"and {len(step.files) - _MOST_FILES} more"))
    return tag(
        f"li.{step.tone}",
        tag("span.box", _SIGNS[step.box]),
        tag(
            "div",
            title(step.title),
            paragraph(step.remark),
            tag("p.changed.quiet", *(tag("code.commit", commit) for commit in step.commits[-3:]), *changed),
            step.kept_on and tag("p.quiet", "Its work is kept on ", command(step.kept_on)),
            *(tag("p.quiet", "The branch that you were using is now ", command(name)) for name in step.left_on),
        ),
        tag("span.quiet", " · ".join(step.facts)),
        tag(f"span.badge.{step.tone}", step.state) if step.state else "",
    )


def _result(review: Review) -> str:
    (check, tone), changed = review.check, review.uncommitted()
    listed = ", ".join(changed[:_MOST_UNCOMMITTED]) + (" …" if len(changed) > _MOST_UNCOMMITTED else "")
    parts = [
        check and tag("p", tag("code", clip(review.goal.check, 200)), " ", tag(f"b.{tone}", clip(check, 300))),
        paragraph(review.lanes_lack),
        paragraph(f"Not committed: {listed}" if changed else ""),
        *(
            paragraph(f"{folder} is kept, for what an agent made that is in no commit: {first_of(names, 5)}")
            for folder, names in review.kept_worktrees().items()
        ),
        *(join(paragraph(text), way_back and tag("p", command(way_back))) for text, way_back in review.losses()),
        *(
            join(tag("p", tag("b.bad", "Needs you: "), clip(text, LONGEST_TEXT)), tag("p", command(reply)))
            for text, reply in review.questions
        ),
        paragraph("To read and merge its branch:" if review.merge_commands else ""),
        *(tag("p", command(each)) for each in review.merge_commands),
    ]
    return tag("div.row.result", *parts) if any(parts) else ""
