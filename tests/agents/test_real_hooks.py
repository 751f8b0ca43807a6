"""Reminders in the real CLIs' interactive sessions."""

import pytest

from assist import agents
from support.lab.session import Session, trust_folder


@pytest.mark.parametrize("lab", agents.WITH_HOOKS, indirect=True)
def test_a_reminder_comes_once_for_each_context(lab):
    task = lab.assist.add("Water the plants")

    def reword(action):
        """A new action is no news, but tells a new reminder from one that the history holds."""
        lab.assist("tasks", "edit", task, "--action", action)

    lab.assist("hook", "install", lab.cli)
    trust_folder(lab)
    if lab.cli == "codex":
        with Session(lab) as session:
            session.trust_hooks()
    with Session(lab) as session:
        assert session.ask().count("Water the plants") == 1
        reword("At the second prompt")
        assert "At the second prompt" not in session.ask()
        assert "hook run" not in session.screen()
        for forget in (session.clear, session.compact):
            reword(f"After {forget.__name__}")
            forget()
            assert session.ask().count(f"After {forget.__name__}") == 1
        session.quit()
    reword("After resuming")
    with Session(lab, resume=True) as session:
        assert session.ask().count("After resuming") == 1


@pytest.mark.parametrize("lab", ["codex"], indirect=True)
def test_doctor_knows_whether_codex_trusts_the_hook(lab):
    def doubts(**options):
        return "/hooks" in lab.assist("doctor", expect=None, **options).out

    def is_reminded():
        lab.launch()
        return "Water the plants" in lab.model.turns[-1].text

    lab.assist.add("Water the plants")
    lab.assist("hook", "install", "codex")
    trust_folder(lab)
    assert doubts() and not is_reminded()
    with Session(lab) as session:
        session.trust_hooks()
    assert not doubts() and is_reminded()
    hooks = lab.home / ".codex/hooks.json"
    lab.write(hooks, hooks.read_text().replace('"timeout": 10', '"timeout": 11'))
    assert doubts() and not is_reminded()
