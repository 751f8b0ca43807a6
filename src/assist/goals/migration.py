"""A goal's file of an older format, as the present one has it. `work/upgrade.py` does the same for a run's files."""

from __future__ import annotations

from assist.hints import Any
from assist.text import last_line

_SUMMED_UP = ("result", "remark", "verified", "is_flaky", "commits", "files", "seconds", "spent")


def to_format_3(goal: Any) -> Any:
    if goal.get("format", 1) == 1:
        goal = _to_format_2(goal)
    runs, need = goal.get("runs", []), goal.get("need", "")
    closed = [run for run in runs if run.get("result")]
    goal["earlier"] = {}
    for step_id, record in goal.get("steps", {}).items():
        own = [run for run in closed if run["step"] == step_id]
        summary = {key: value for key in _SUMMED_UP if (value := record.pop(key, None)) is not None}
        goal["earlier"][step_id] = {**summary, "through": max((run["number"] for run in own), default=0)}
        record["last_run"] = goal["earlier"][step_id]["through"]
        record["last_words"] = "".join(last_line(run.get("output", "")) for run in own[-1:])
        record["question"] = _cause("question", record.get("question"))
        record["rejection"] = _cause("told", record.pop("failure", ""))
    last = closed[-1] if closed else {}
    was_asked = last.get("result") in ("done", "blocked") and last.get("output", "").endswith(need)
    is_question = was_asked and (last["result"] == "done" or goal["steps"][last["step"]]["question"])
    goal["need"] = _cause("question" if is_question else "told", need, last.get("to_allow", [])[1::2])
    goal["check_failure"] = _cause("told", goal.get("check_failure"))
    goal["rests"] = [
        {"until": run["rest_until"], "since": run["ended"], "step": run["step"] * (run["result"] == "fruitless")}
        for run in closed
        if run.get("rest_until") and run["start_number"] == goal["start_number"]
    ]
    goal["fits_snapshots"] = True if goal.get("branch") else None
    goal["runs"] = list(map(_run, runs))
    return goal


def _to_format_2(goal: Any) -> Any:
    steps: dict[str, Any] = {}
    for number, run in enumerate(goal["runs"], 1):
        run["number"] = number
        record = steps.setdefault(run["step"], {"results": []})
        record["result"] = run["result"]
        if run["start_number"] == goal["start_number"] and run["result"] not in ("", "deferred"):
            record["results"].append(run["result"])
    count = goal.pop("run_count") - sum(not run["result"] for run in goal["runs"])
    spent, planned = {"runs": max(count, 0)}, [{"title": title} for title in goal["planned"]]
    return {**goal, "steps": steps, "spent": spent, "total": spent, "planned": planned}


def _run(run: Any) -> Any:
    """An open one is collected again, which adds nothing twice."""
    for key in ("to_allow", "rest_until", "transcript_size"):
        run.pop(key, None)
    run["said"] = run.pop("output", "")
    run["found"] = {"commits": run.pop("commits", [])}
    run["waits_for"] = _cause("told", run.pop("held_up", ""))
    return {**run, "phase": "closed" if run.get("result") else "working", "is_from_older_format": True}


def _cause(kind: str, text: str | None, names: Any = ()) -> Any:
    return {"kind": kind, "facts": {"text": text}, "names": list(names)} if text else None
