"""What a CLI printed, to be read now or kept as a recording."""

import re
import time
from dataclasses import dataclass, field

from assist import agents
from assist.agents.reading import Reading
from support.harness import PROJECT

RECORDED = PROJECT / "tests/agents/recorded"


@dataclass
class Output:
    out: str
    err: str = ""
    code: object = 0
    now: int = field(default_factory=lambda: time.time_ns() // 1000)

    def read(self, cli=None):
        """The finished `Reading`, with what it passed on as `said` and `transcript`."""
        said = []
        reading = Reading(cli and agents.named(cli), lambda: self.now, said.append)
        shown = [reading.feed(line, is_stderr) for line, is_stderr in self.lines()] + [reading.finish(self.code)]
        reading.said, reading.transcript = "\n".join(said), "\n".join(filter(None, shown))
        return reading

    def lines(self):
        streams = ((self.err, True), (self.out, False))
        return [(line, is_stderr) for text, is_stderr in streams for line in text.split("\n") if line]

    def save(self, name, scratch):
        """One line for each line printed, after its stream's name. The lab's own paths and ports are taken out."""
        lines = [f"{'err' if is_stderr else 'out'} {line}".rstrip() for line, is_stderr in self.lines()]
        text = "\n".join([f"exit {self.code} at {self.now}", *lines, ""]).replace(scratch.name, "lab")
        (RECORDED / f"{name}.txt").write_text(re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:1", text), "utf-8")

    @classmethod
    def load(cls, name):
        first, *lines = (RECORDED / f"{name}.txt").read_text("utf-8").split("\n")
        out, err = ("\n".join(line[4:] for line in lines if line.startswith(stream)) for stream in ("out", "err"))
        return cls(out, err, *map(int, first.split()[1::2]))
