"""Starts all of a goal's commands, and owns their environment, their time limit, their end and their masking."""

from __future__ import annotations

import os
from collections.abc import Mapping

from assist import agents, shell
from assist.agents.launch import Launch
from assist.goals.goal import NONE, Goal
from assist.goals.runs.run import Run
from assist.goals.sessions import secrets
from assist.goals.sessions.recorder import Recorder
from assist.goals.sessions.transcript import Transcript
from assist.hints import Any
from assist.home import Home
from assist.system.leases import Lease
from assist.system.listener import Listener

_CHECK_TIMEOUT = "10m"


class Executor:
    """`environment` is what its commands inherit. Making one raises `Invalid` if the env file cannot be read."""

    def __init__(
        self, home: Home, goal: Goal, folder: str, lease: Lease | None, environment: Mapping[str, str] = os.environ
    ) -> None:
        self._home, self._goal, self._folder, self._lease = home, goal, folder, lease
        ours = {"ASSIST_GOAL": goal.name, "ASSIST_LOCK_OWNER": goal.lock_owner}
        self._environment = {**environment, **secrets.from_file(goal), **ours}
        self._inherited = environment
        self.mask = secrets.mask_for(goal, environment)

    def mask_prompt(self, text: str) -> str:
        """A prompt is not stored, and an agent cannot be asked to "deploy to ***"."""
        return secrets.mask_for(self._goal, self._inherited, plain_words_too=False)(text)

    def command(self, text: str, folder: str = "", timeout: str = "") -> shell.Command:
        """Runs one of the person's commands, and ends what it leaves running."""
        timeout = timeout or ("" if self._goal.timeout == NONE else self._goal.timeout or _CHECK_TIMEOUT)
        command = self._command(text, folder or self._folder, timeout, {}, merge_stderr=True).run()
        command.mask(self.mask)
        command.end_leftovers()
        return command

    def agent(self, run: Run, prompt: str, commands: list[str], git_folder: str) -> shell.Command:
        """Runs the agent to its end. It may run `commands` exactly. What it said is then in the run's summary."""
        goal, transcript = self._goal, Transcript(self._home, self._goal.name, run.token)
        variables = {"ASSIST_TASK_ID": run.step, "ASSIST_RUN_TOKEN": run.token}
        program: str | list[str] = goal.runner
        if goal.agent:
            request = Launch(self._folder, commands, goal.allow, goal.model, goal.agent_arg, run.budget, git_folder)
            program, more = agents.named(goal.agent).launch(request, self._environment)
            variables.update(more)
        with Listener(Recorder(self._home, goal, run.token, self.mask).listen, transcript.path(0)) as listener:
            options = {"stdin": prompt.encode(errors="replace"), "streams": listener.streams}
            agent = self._command(program, self._folder, goal.time_limit, variables, **options).start()
            if not agent.start_error:
                listener.tell(agent.child.pid)
                agent.wait().end_leftovers()
                listener.tell(agent.child.code)
        agent.mask(self.mask)
        return agent

    def _command(
        self, program: str | list[str], folder: str, timeout: str, variables: dict[str, str], **options: Any
    ) -> shell.Command:
        environment = {**self._environment, **variables}
        return shell.Command(self._home, program, folder, timeout, environment, {}, lease=self._lease, **options)
