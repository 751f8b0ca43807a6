"""A scratch user who has assist, one agent CLI and a repository."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from assist import agents
from assist.agents.launch import Launch
from support.harness import NOBODY, PROJECT, Assist, Result
from support.lab.model import Model
from support.lab.scripts import refuses, token_in
from support.lab.setups import PROGRAMS, SETUPS
from support.readings import Output

_AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []}


def _jail():
    """The folder that jail.sh provides. Outside it a CLI could reach real services and real settings."""
    has_routes = len(Path("/proc/net/route").read_text().splitlines()) > 1
    is_ours = b"jail.sh\0--inside" in Path("/proc/1/cmdline").read_bytes()
    assert is_ours and not has_routes, "run these tests with `make test-agents`"
    return Path(os.environ["ASSIST_LAB"])


class Lab:
    """`assist` is the usual driver, on the real clock. `app` is a repository with one commit, and `env` is shared."""

    def __init__(self, cli):
        jail = _jail()
        self.cli = cli
        self.model = Model()
        self.folder = Path(tempfile.mkdtemp(prefix=f"{cli}-", dir=jail))
        self.home = self.folder / "home"
        self.app = self.home / "app"
        programs = self.home / ".local/bin"
        self.assist = Assist(programs, self.folder, **_AS_NOBODY)
        self.assist.now = None
        self.env = self.assist.env
        variables, settings = SETUPS[cli](self.model.url)
        self.env.update(variables, PATH=f"{programs}:{jail}/bin:/usr/bin:/bin", TMPDIR=str(self.folder / "tmp"))
        self.env.update(LANG="C.UTF-8", SHELL="/bin/bash", DO_NOT_TRACK="1")
        self.env.update(METADATA_SERVER_DETECTION="none", AWS_EC2_METADATA_DISABLED="true")
        for folder in (self.app, programs, self.folder / "tmp"):
            folder.mkdir(parents=True)
        (programs / cli).symlink_to(jail / "clis" / cli / "node_modules" / PROGRAMS[cli])
        shutil.copy(PROJECT / "dist/assist.pyz", self.folder)
        settings[".profile"] = f'PATH="{self.env["PATH"]}"\n'  # Codex runs login shells
        settings[".gitconfig"] = "[user]\nname = Tester\nemail = tester@example.invalid\n"
        settings["app/README"] = "An app\n"
        for path, text in settings.items():
            self.write(self.home / path, text)
        self.sh(
            f"python3 {self.folder}/assist.pyz install {programs} && git init -q && git add . && git commit -m First"
        )

    def close(self):
        self.model.close()
        shutil.rmtree(self.folder, ignore_errors=True)  # Copilot unpacks 220 MB into each home

    def play(self, *scripts):
        """Each of a goal's next runs follows the next script, and the last script serves all that remain."""
        runs = {}

        def script(request):
            number = runs.setdefault(token, len(runs)) if (token := token_in(request)) else 0
            return scripts[min(number, len(scripts) - 1)](self, request)

        self.model.script = script

    def log_out(self):
        self.play(refuses("login"))
        self.env.update(dict.fromkeys(agents.named(self.cli).key_variables))
        if self.cli == "codex":
            config = self.home / ".codex/config.toml"
            self.write(config, config.read_text().replace('env_key = "OPENAI_API_KEY"', "requires_openai_auth = true"))
        if self.cli == "copilot":
            self.env.update(COPILOT_PROVIDER_BASE_URL=None, COPILOT_OFFLINE=None)
            self.env.update(COPILOT_API_URL=self.model.url, HTTPS_PROXY=self.model.url)

    def env_file(self):
        """Holds what the CLI needs of this shell, for a goal that runs in the timer's environment."""
        pinned = ("PATH", "HOME", "TZ", "ASSIST_HOME")
        lines = [f"{name}={value}\n" for name, value in self.assist.environment().items() if name not in pinned]
        self.write(path := self.home / "agent.env", "".join(lines))
        path.chmod(0o600)
        return path

    def write(self, path, text):
        """A relative path is in `app`."""
        (self.app / path).parent.mkdir(parents=True, exist_ok=True)
        (self.app / path).write_text(text)
        self._hand_over()

    def sh(self, command):
        """Runs in `app`, and must succeed."""
        result = self.run(["sh", "-c", command])
        assert result.code == 0, result.out + result.err
        return result.out

    def run(self, argv, stdin="", env=None):
        options = {"cwd": self.app, "env": self.assist.environment(env=env), "start_new_session": True, **_AS_NOBODY}
        return Result(subprocess.run(argv, input=stdin.encode(), capture_output=True, timeout=90, **options))

    def launch(self, prompt="Do the step.", **request):
        """One run, launched as a goal would. The keywords are those of `Launch`."""
        request = Launch(str(self.app), **{"git_folder": str(self.app / ".git"), **request})
        argv, variables = agents.named(self.cli).launch(request, self.assist.environment())
        self._hand_over()
        result = self.run(argv, prompt, variables)
        return Output(result.out, result.err, result.code)

    def _hand_over(self):
        subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", self.folder], check=False, capture_output=True)
