import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.transfers import bring

VERSION = "io.modelcontextprotocol/protocolVersion"
STATELESS = {VERSION: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


def request(method, id=1, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()


@pytest.fixture
def exchange(assist):
    def send(*lines, **options):
        out = assist("mcp", stdin=b"\n".join(lines), **options).out
        return [json.loads(line) for line in out.split("\n")[:-1]]

    return send


@pytest.fixture
def call(exchange):
    def call_tool(name, error=None, env=None, **arguments):
        (response,) = exchange(request("tools/call", name=name, arguments=arguments), env=env)
        answer = response["result"]["structuredContent"]
        assert (response["result"]["isError"], answer.get("error")) == (error is not None, error), answer
        return answer

    return call_tool


@pytest.mark.parametrize(("wanted", "agreed"), [("2024-11-05",) * 2, ("2025-06-18",) * 2, ("2099-01-01", "2025-11-25")])
def test_the_handshake_agrees_on_a_version(exchange, wanted, agreed):
    greeting, listing = exchange(request("initialize", protocolVersion=wanted), request("tools/list"))
    assert greeting["result"]["protocolVersion"] == agreed
    assert list(listing["result"]) == ["tools"]


def test_stateless_results_say_that_they_are_complete_and_how_long_they_keep(exchange):
    for response in exchange(request("server/discover", _meta=STATELESS), request("tools/list", _meta=STATELESS)):
        assert response["result"]["resultType"] == "complete"
        assert {"ttlMs", "cacheScope"} <= set(response["result"])


def test_an_unsupported_version_is_answered_with_the_supported_ones(exchange):
    (response,) = exchange(request("tools/list", _meta={**STATELESS, VERSION: "2099-01-01"}))
    assert response["error"]["code"] == -32022
    assert response["error"]["data"] == {"supported": ["2026-07-28"], "requested": "2099-01-01"}


BAD_LINES = {
    "cut short": (b'{"jsonrpc": ', None, -32700),
    "not UTF-8": (b'{"jsonrpc": "2.0", "id": 1, "method": "\xff"}', None, -32700),
    "deep": (b"[" * 500_000, None, -32700),
    "huge": (request("ping", padding="x" * 5_000_000), None, -32600),
    "no object": (b"7", None, -32600),
    "empty batch": (b"[]", None, -32600),
    "bad id": (request("ping", id=True), None, -32600),
    "no method": (b'{"jsonrpc": "2.0", "id": 0}', 0, -32600),
    "no version": (b'{"id": "a", "method": "ping"}', "a", -32600),
    "unknown method": (request("\ud800"), 1, -32601),
    "bad params": (b'{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": [1]}', 1, -32602),
    "unknown tool": (request("tools/call", name=["resume_task"]), 1, -32602),
    "bad arguments": (request("tools/call", name="status", arguments=[1]), 1, -32602),
    "no capabilities": (request("tools/list", _meta={VERSION: "2026-07-28"}), 1, -32602),
}


@pytest.mark.parametrize("name", BAD_LINES)
def test_a_bad_line_gets_an_error_and_the_next_is_served(exchange, name):
    line, request_id, code = BAD_LINES[name]
    error, pong = exchange(line, request("ping", id="after"))
    assert error["error"]["code"] == code
    assert "id" not in error if request_id is None else error["id"] == request_id
    assert pong == {"jsonrpc": "2.0", "id": "after", "result": {}}


def test_notifications_responses_and_blank_lines_get_no_answer(assist, exchange):
    adding = {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "add_task", "arguments": {"title": "x"}}}
    silent = [adding, {"method": "unknown", "params": 7}, {"jsonrpc": "2.0", "id": 1, "result": {}}, [adding]]
    assert exchange(b"\r", *(json.dumps(each).encode() for each in silent)) == []
    assert not assist.root.exists()


def test_a_batch_is_answered_as_one(exchange):
    (responses,) = exchange(b"[%s, %s]" % (request("ping", id=1), request("nothing", id=2)))
    assert [(each["id"], "result" in each) for each in responses] == [(1, True), (2, False)]


@pytest.mark.parametrize("argument", ["command", "goal", "state", "update", "created", "titel"])
def test_an_unknown_argument_is_refused(assist, call, argument):
    assert argument in call("add_task", "usage", title="One", **{argument: "true"})["problems"][0]
    assert not assist.root.exists()


def test_a_line_break_cannot_add_a_command(assist, call):
    task = call("add_task", title="One\ncommand=true", action="x\ncommand=true", origin="x\ngoal=g")["task"]["id"]
    assert not {"command", "goal"} & set(assist.record(task))


@pytest.mark.parametrize(
    ("tool", "arguments", "error", "problems"),
    [
        ("list_tasks", {"limit": 0, "offset": True, "all": "yes", "state": [], "repo": 7}, "invalid", 5),
        ("add_task", {"title": "\ud800", "at": "teatime"}, "invalid", 2),
        ("add_task", {"every": "often"}, "invalid", 1),
        ("next", {"folder": "/a\0b"}, "invalid", 1),
        ("complete_task", {}, "invalid", 1),
        ("explain_task", {"id": "../config.ini"}, "invalid", 1),
        ("fail_task", {"id": "0123abcd"}, "not-found", 1),
    ],
)
def test_bad_values_are_reported_together(call, tool, arguments, error, problems):
    assert len(call(tool, error, **arguments)["problems"]) == problems


def test_only_an_alarm_is_said_to_be_due_and_to_need_delivering(call):
    backlog, alarm = call("add_task", title="Tidy up"), call("add_task", title="Call back", at="+1h")
    assert (backlog["understood"], backlog["warnings"]) == (["no time of its own, so it is in the backlog"], [])
    assert alarm["understood"] == ["due Mon 2027-01-04 10:00 UTC, in 60m"]
    assert "nothing will remind you" in alarm["warnings"][0]


def test_a_second_copy_of_a_check_names_the_first(call):
    first = call("add_task", title="Tests pass", kind="check", every="1h")["task"]["id"]
    second = call("add_task", "duplicate", title="Tests pass", kind="check")
    assert second["existing"] == first
    assert "`assist add --update`" in second["problems"][0]


def test_without_a_title_the_open_questions_come_back_and_their_hints_are_answers(assist, call):
    answer = call("add_task", title="", at="+1h", due=None)
    assert [question["argument"] for question in answer["questions"]] == ["title", "recur", "due"]
    assert not assist.root.exists()
    task = call("add_task", title="Water", trigger="tomorrow 9:00", recur="daily", due="none")["task"]
    assert (task["trigger"], task["recur"], task["due"]) == ("at:2027-01-05T09:00:00Z", "every:1d", None)


def test_lists_are_cut_with_their_total_said(assist, call):
    tasks = {assist.add(f"Task {number}", "--action", "x" * 16_000) for number in range(3)}
    first, second = call("list_tasks", limit=2), call("list_tasks", limit=2, offset=2)
    assert [(page["total"], page["next_offset"]) for page in (first, second)] == [(3, 2), (3, None)]
    assert {task["id"] for task in first["tasks"] + second["tasks"]} == tasks
    assert len(first["tasks"][0]["action"]) == 1000
    assert len(call("explain_task", id=min(tasks))["task"]["action"]) == 16_000
    status = call("status", limit=1)
    assert (status["counts"]["due"], len(status["due"])) == (3, 1)


def test_folders_and_states_choose_tasks(assist, call):
    local, closed = assist.add("Local", "--repo", assist.home), assist.add("Closed")
    assist("tasks", "done", closed)
    assert call("next")["next"] is None
    assert call("next", folder=str(assist.home))["next"]["id"] == local
    assert [task["id"] for task in call("list_tasks", all=True, repo="~")["tasks"]] == [local]
    assert [task["id"] for task in call("list_tasks", state="done")["tasks"]] == [closed]


def test_damaged_files_are_passed_on(assist, call):
    for number in range(25):
        assist.write(f"tasks/{number:08}", b"\xff")
    for tool in ("list_tasks", "next"):
        *named, rest = call(tool)["warnings"]
        assert "tasks/00000000" in named[0]
        assert rest.startswith("and 5 more")
    assert call("status")["counts"]["needs_person"] == 25


def test_a_root_that_is_unset_missing_or_unreadable_is_told_apart_from_an_empty_book(assist, call):
    call("status", "no-root", env={"ASSIST_HOME": None, "HOME": None})
    assert "has no tasks/ folder" in call("list_tasks")["warnings"][0]
    assist.write("tasks")
    call("list_tasks", "io")


def test_the_server_outlasts_its_archive(assist, python):
    archive = shutil.copy(assist.bin / "assist.pyz", assist.scratch)
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([python, "-I", "-S", archive, "mcp"], env=assist.environment(), **streams) as server:
        server.stdin.write(request("ping") + b"\n")
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["result"] == {}
        (assist.scratch / "assist.pyz").write_bytes(b"another version")
        calls = [("add_task", {"title": "One", "rrule": "FREQ=DAILY", "at": "tomorrow 9:00"}), ("status", {})]
        lines = b"\n".join(request("tools/call", name=name, arguments=arguments) for name, arguments in calls)
        out, _ = server.communicate(lines, timeout=60)
    assert [json.loads(line)["result"]["isError"] for line in out.splitlines()] == [False, False]
    assert server.returncode == 0


def test_a_whole_number_may_have_a_point(assist, call, exchange):
    for title in ("One", "Two"):
        assist.add(title)
    assert len(call("list_tasks", limit=1.0)["tasks"]) == 1
    call("list_tasks", "invalid", limit=1.5)
    assert exchange(request("ping", id=5.0)) == [{"jsonrpc": "2.0", "id": 5, "result": {}}]


def test_only_the_tools_that_change_a_task_are_called_destructive(exchange):
    tools = exchange(request("tools/list"))[0]["result"]["tools"]
    assert [tool["name"] for tool in tools if tool["annotations"]["destructiveHint"]] == ["complete_task", "fail_task"]


@pytest.mark.slow
def test_work_is_found_taken_noted_and_settled(call):
    first = call("add_task", title="first", priority=3, tags=["a", "b"])["task"]["id"]
    second = call("add_task", title="second", priority="high", after=first)["task"]["id"]
    call("add_note", id=first, text="Mind the\nПарсер", owner="ann")
    assert [task["id"] for task in call("ready_tasks")["tasks"]] == [first]
    assert call("list_tasks", search="парсер", tags="B")["total"] == 1
    taken = call("claim_task", owner="bob")
    assert (taken["task"]["id"], taken["notes"][0]["author"]) == (first, "ann")
    assert call("next", owner="ann")["next"] is None
    call("claim_task", "not-found", owner="ann")
    call("claim_task", "busy", id=second)
    call("complete_task", "refused", id=first)
    call("release_task", "refused", id=first, owner="ann")
    call("complete_task", id=first, owner="bob", note="done")
    assert call("explain_task", id=first)["notes"][1]["text"] == "done"
    assert call("claim_task")["task"]["id"] == second
    call("release_task", id=second)
    assert call("status")["todo"][0]["id"] == second
    call("add_note", "invalid", id=first)
    call("ready_tasks", "invalid", tags=[1])


@pytest.mark.slow
@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs /proc")
def test_the_server_does_not_grow_from_call_to_call(assist):
    bring(assist, "todo.txt", "".join(f"Task {number}\n" for number in range(2000)))
    with assist.start("mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def pages_after(calls):
            for _ in range(calls):
                server.stdin.write(request("tools/call", name="next", arguments={}) + b"\n")
                server.stdin.flush()
                assert not json.loads(server.stdout.readline())["result"]["isError"]
            return int(Path(f"/proc/{server.pid}/statm").read_text().split()[1])

        warm = pages_after(10)
        assert pages_after(100) < 1.5 * warm
