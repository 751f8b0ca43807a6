"""The follow-up questions of `tasks add`: asked on a terminal, and otherwise handed to the agent to ask."""

from __future__ import annotations

import sys
from argparse import Namespace

from assist.actions.questions import Question, open_questions
from assist.attention.confirmation import deadline, when_due
from assist.cli import output
from assist.drafts.draft import Draft
from assist.errors import Invalid, Usage
from assist.home import Home


def ask(home: Home, typed: dict[str, str], args: Namespace) -> dict[str, str]:
    questions = [each for each in open_questions(typed) if not (args.goal and "recur" in each.answered_by)]
    Draft(home, {"title": "?", **typed})  # no answer can mend a bad option
    if questions and not (sys.stdin.isatty() and sys.stderr.isatty()):
        lines = [f"{each.text} (--{each.answered_by[0]}: {each.hint})" for each in questions]
        if args.json:
            output.json({"questions": [each.as_json() for each in questions]})
        elif args.ask:
            output.lines(lines)
        asked = [] if args.ask else ["--title is missing", *lines]
        raise Usage(*asked, "nothing was added; put the questions to the person, then call again without --ask")
    for question in questions:
        typed = _with_answer(home, typed, question)
    return typed


def _with_answer(home: Home, typed: dict[str, str], question: Question) -> dict[str, str]:
    while True:
        sys.stderr.write(f"{question.text} ({question.hint}) ")
        sys.stderr.flush()
        if not (line := sys.stdin.buffer.readline()):
            sys.stderr.write("\n")
            raise Usage("the input ended; nothing was added")
        fields = question.fields(line.decode(errors="surrogateescape").strip())
        try:
            draft = Draft(home, {**typed, **fields})
        except Invalid as error:
            output.note(*error.args)
            continue
        if fields and "title" not in fields:
            confirm = deadline if draft.task.due and "due" in fields else when_due
            sys.stderr.write(f"  {confirm(draft.task, home.clock())}\n")
        # As understood now: `+30m` must not move while the other questions are answered.
        keys = [*fields, "at_clock"] if "trigger" in fields else fields
        return {**typed, **{key: draft.given[key] for key in keys}}
