"""An interactive session of the lab's CLI, in a tmux server of its own."""

import contextlib
import itertools
import json
import re

from support.harness import wait_until
from support.lab.scripts import works

_READY = {
    "claude": "for shortcuts|mode on",
    "codex": "Ask Codex|Hooks need review",
    "gemini": "Type your message",
    "copilot": "/ commands",
}
# Copilot queues a command that is typed while it is busy, and may never get round to it.
_BUSY = re.compile(r"esc (to )?(cancel|interrupt)", re.IGNORECASE)
_RESUME = {"claude": ["--continue"], "codex": ["resume", "--last"], "gemini": ["--resume"], "copilot": ["--continue"]}
_numbers = itertools.count(1)


def trust_folder(lab):
    """As the person does once, when the CLI asks."""
    folder = str(lab.app)
    if lab.cli == "codex":
        config = lab.home / ".codex/config.toml"
        return lab.write(config, f'{config.read_text()}\n[projects."{folder}"]\ntrust_level = "trusted"\n')
    file, content = {
        "claude": (
            ".claude.json",
            {"hasCompletedOnboarding": True, "projects": {folder: {"hasTrustDialogAccepted": True}}},
        ),
        "gemini": (".gemini/trustedFolders.json", {folder: "TRUST_FOLDER"}),
        "copilot": (".copilot/config.json", {"trustedFolders": [folder]}),
    }[lab.cli]
    return lab.write(lab.home / file, json.dumps(content))


class Session:
    def __init__(self, lab, resume=False):
        self._lab = lab
        self._socket = lab.folder / f"tmp/tmux-{next(_numbers)}"
        self._tmux("new-session", "-d", "-x", "170", "-y", "50", lab.cli, *(_RESUME[lab.cli] if resume else []))

    def __enter__(self):
        self._wait(lambda: re.search(_READY[self._lab.cli], self.screen()), "its prompt")
        return self

    def __exit__(self, *_):
        self._tmux("kill-server")

    def screen(self):
        return re.sub(r"\n\s*\n", "\n", self._tmux("capture-pane", "-p").out)

    def ask(self):
        """Sends a prompt, waits for the answer, and returns all that the model was told with it."""
        number, turns = next(_numbers), self._lab.model.turns
        self._lab.play(works(says=f"Answer {number}."))
        self.enter(f"Question {number}.", until=lambda: f"Answer {number}." in self.screen())
        return next(turn.text for turn in turns if f"Question {number}." in turn.text)

    def enter(self, text, until):
        self._wait(lambda: not _BUSY.search(self.screen()), "it to be idle")
        self._tmux("send-keys", "-l", text)
        self._wait(lambda: text in self.screen(), f"the echo of {text}")
        self._press(["Enter"], until)

    def clear(self):
        self.enter("/clear", until=lambda: not re.search(r"Answer \d", self.screen()))

    def compact(self):
        command = "/compress" if self._lab.cli == "gemini" else "/compact"
        self.enter(
            command,
            until=lambda: re.search(r"[Cc]ompacted|Compaction completed|compressed|not beneficial", self.screen()),
        )

    def quit(self):
        self.enter("/quit", until=lambda: self._tmux("has-session").code)

    def trust_hooks(self):
        """Answers the question with which Codex starts when a hook is new."""
        self._wait(lambda: "Trust all and continue" in self.screen(), "the question")
        config = self._lab.home / ".codex/config.toml"
        self._press(["2", "Enter"], until=lambda: "trusted_hash" in config.read_text())

    def _press(self, keys, until):
        """Again and again: a CLI that is busy, or takes fast keys for a paste, lets one pass."""
        for _ in range(30):
            self._tmux("send-keys", *keys)
            with contextlib.suppress(AssertionError):
                return wait_until(until, seconds=1)
        raise AssertionError(f"{keys} had no effect:\n{self.screen()}")

    def _wait(self, condition, what):
        try:
            wait_until(condition, what)
        except AssertionError as error:
            raise AssertionError(f"{error}:\n{self.screen()}") from None

    def _tmux(self, *words):
        return self._lab.run(["tmux", "-u", "-S", self._socket, *words], env={"TERM": "xterm-256color"})
