"""A goal named `g` with a stand-in agent."""

from support.harness import lines_of, wait_until

REPORT = 'echo "ASSIST $ASSIST_RUN_TOKEN'
DONE = f'{REPORT} done"'
UNTIL_GO = "echo $$ $PPID >pids; until [ -e go ]; do sleep 0.02; done"


class Goal:
    def __init__(self, assist):
        self.assist = assist
        self.dir = assist.scratch / "work"
        self.dir.mkdir()

    def start(self, agent, *flags, steps=("one",), **options):
        self.script(agent)
        arguments = [word for step in steps for word in ("--step", step)]
        runner = 'echo "$ASSIST_TASK_ID" >>starts; . ./agent.sh'
        return self.assist("goal", "start", "g", "--dir", self.dir, "--runner", runner, *arguments, *flags, **options)

    def script(self, agent):
        (self.dir / "agent.sh").write_text(agent.replace("assist ", f"{self.assist.bin}/assist "))

    def wake(self, **options):
        return self.assist("wake", "run", "g", "--json", **options).json["outcome"]

    def tick(self, **options):
        """Also waits for any wake that the tick started."""
        before = self._progress()
        if any(row[0] == "wake" for row in self.assist("tick", **options).rows):
            wait_until(lambda: self._progress() != before and not self.assist("lock", "list").out, "the wake")

    def agent_and_supervisor(self):
        return map(int, wait_until(lambda: lines_of(self.dir / "pids"))[0].split())

    @property
    def status(self):
        return self.assist("goal", "status", "g", "--json", expect=None).json

    @property
    def steps(self):
        return self.status["steps"]

    @property
    def starts(self):
        return lines_of(self.dir / "starts")

    @property
    def results(self):
        return self.assist("goal", "log", "g", "--columns", "result").out.split()

    def _progress(self):
        return (self.assist.root / "goals/g.json").read_bytes()
