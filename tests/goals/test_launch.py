from assist.goals import control
from assist.goals.wake import job as wake
from assist.home import Home
from assist.jobs import Job
from assist.timing.instants import from_text
from support.harness import NOW


def test_the_runner_is_the_only_process_and_its_command_line_has_no_task_text(fp, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))  # with no git
    runner = ["/bin/sh", "-c", "no-such-agent --print"]
    recorded = fp.register(runner, returncode=75)  # any other command line is an error
    home = Home(str(tmp_path / "root"), lambda: from_text(NOW))
    control.start(home, "g", {"dir": str(tmp_path), "runner": runner[-1], "step": ["$(touch injected)"]})
    assert "met a limit" in wake.work(Job(home, "wake", "g"), wake.BY_PERSON)["message"]
    assert list(fp.calls) == [runner]
    assert not any("injected" in value for value in recorded.first_call.kwargs["env"].values())
