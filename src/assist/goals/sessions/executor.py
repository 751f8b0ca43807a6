"""Starts all of a goal's commands, and owns their environment, confinement, time limit, end and masking."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping

from assist import agents, shell
from assist.agents.launch import Launch
from assist.goals.goal import NONE, Goal
from assist.goals.runs.run import Run
from assist.goals.sessions import confinement, secrets
from assist.goals.sessions.recorder import Recorder
from assist.goals.sessions.transcript import Transcript
from assist.hints import Any
from assist.home import Home
from assist.system import landlock
from assist.system.leases import Lease
from assist.system.listener import Listener

_CHECK_TIMEOUT = "10m"


class Executor:
    """Its commands run in `folder`, may write in `own`, and inherit `environment`.

    Making one raises `Invalid` if the env file cannot be read.
    """

    def __init__(
        self,
        home: Home,
        goal: Goal,
        folder: str,
        own: list[str],
        lease: Lease | None,
        environment: Mapping[str, str] = os.environ,
    ) -> None:
        ours = {"ASSIST_GOAL": goal.name, "ASSIST_LOCK_OWNER": goal.lock_owner}
        self.is_confining = goal.asks_for_confinement and landlock.is_available()
        self.mask = secrets.mask_for(goal, environment)
        self._home = home
        self._goal = goal
        self._folder = folder
        self._own = own
        self._lease = lease
        self._inherited = environment
        self._environment = {**environment, **secrets.from_file(goal), **ours}

    def mask_prompt(self, text: str) -> str:
        """A prompt is not stored, and an agent cannot be asked to "deploy to ***"."""
        return secrets.mask_for(self._goal, self._inherited, plain_words_too=False)(text)

    def command(self, text: str, folder: str = "", timeout: str = "", is_set_up: bool = False) -> shell.Command:
        """Runs one of the person's commands, and ends what it leaves running."""
        timeout = timeout or ("" if self._goal.timeout == NONE else self._goal.timeout or _CHECK_TIMEOUT)
        environment = confinement.for_set_up(self._environment, self._own[0]) if is_set_up else self._environment
        own = [*self._own, folder] if folder and folder != self._home.root else self._own
        with self._prepared(text, folder or self._folder, timeout, environment, own, merge_stderr=True) as command:
            command.run().mask(self.mask)
            command.end_leftovers()
        return command

    def agent(self, run: Run, prompt: str, commands: list[str], git_folder: str) -> shell.Command:
        """Runs the agent to its end. It may run `commands` exactly. What it said is then in the run's summary."""
        goal = self._goal
        request = Launch(self._folder, commands, goal.allow, goal.model, goal.agent_arg, run.budget, git_folder)
        return self._session(goal.agent, goal.runner, request, run.token, prompt, {"ASSIST_TASK_ID": run.step})

    def reviewer(self, run: Run, prompt: str, budget: float | None) -> shell.Command:
        goal, request = self._goal, Launch(self._folder, budget=budget, is_read_only=True)
        variables = {"ASSIST_TASK_ID": run.step, "ASSIST_ROLE": "review"}
        return self._session(goal.reviewer, goal.review_runner, request, run.review_token, prompt, variables)

    def _session(
        self, name: str, runner: str, request: Launch, token: str, prompt: str, variables: dict[str, str]
    ) -> shell.Command:
        environment = {**self._environment, **variables, "ASSIST_RUN_TOKEN": token}
        program: str | list[str] = runner
        own: list[str] | None = [] if request.is_read_only else self._own
        if name:
            cli = agents.named(name)
            program, more = cli.launch(request, self._environment)
            environment.update(more)
            own = None if cli.has_sandbox else [*(own or ()), *cli.state(environment, make=self.is_confining)]
        recorder, path = (
            Recorder(self._home, self._goal.name, name, token, self.mask),
            Transcript(self._home, self._goal.name, token).path(0),
        )
        with Listener(recorder.listen, path) as listener:
            options = {"stdin": prompt.encode(errors="replace"), "streams": listener.streams}
            with self._prepared(program, self._folder, self._goal.time_limit, environment, own, **options) as session:
                if not session.start().start_error:
                    listener.tell(session.child.pid)
                    session.wait().end_leftovers()
                    listener.tell(session.child.code)
        session.mask(self.mask)
        return session

    @contextlib.contextmanager
    def _prepared(
        self,
        program: str | list[str],
        folder: str,
        timeout: str,
        environment: Mapping[str, str],
        own: list[str] | None,
        **options: Any,
    ) -> Iterator[shell.Command]:
        """With `own` as None it is left to a sandbox of its own, which cannot start inside ours."""
        with contextlib.ExitStack() as stack:
            if self.is_confining and own is not None:
                confining = confinement.confined(self._home, self._goal, own, environment)
                variables, options["prepare"] = stack.enter_context(confining)
                environment = {**environment, **variables}
            yield shell.Command(self._home, program, folder, timeout, environment, {}, lease=self._lease, **options)
