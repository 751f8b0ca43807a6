"""The official client against the real server."""

import asyncio
import json

import pytest

mcp = pytest.importorskip("mcp")

TOOLS = [
    "status",
    "next",
    "list_tasks",
    "ready_tasks",
    "claim_task",
    "release_task",
    "add_note",
    "add_task",
    "complete_task",
    "fail_task",
    "explain_task",
]


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_every_tool(assist, mode, version):
    server = mcp.StdioServerParameters(command=str(assist.bin / "assist"), args=["mcp"], env=assist.environment())

    async def session():
        async with mcp.Client(server, mode=mode) as client:

            async def call(name, fails=False, **arguments):
                result = await client.call_tool(name, arguments)
                assert result.is_error == fails, result
                assert json.loads(result.content[0].text) == result.structured_content
                return result.structured_content

            assert client.protocol_version == version
            assert client.server_info.name == "assist"
            assert [tool.name for tool in (await client.list_tools()).tools] == TOOLS

            task = (await call("add_task", title="寫週報", due="fri 17:00"))["task"]["id"]
            assert assist.record(task)["title"] == "寫週報"
            assert await call("status") == assist("status", "--json").json
            assert await call("next") == assist("next", "--json").json
            assert (await call("list_tasks"))["tasks"] == assist("tasks", "list", "--json").json
            assert (await call("ready_tasks"))["tasks"] == assist("tasks", "ready", "--json").json
            assert (await call("claim_task", owner="ann"))["task"]["owner"] == "ann"
            assert (await call("add_note", id=task, text="half done", owner="ann"))["author"] == "ann"
            assert "owner" not in (await call("release_task", id=task, owner="ann"))["task"]
            assert (await call("fail_task", id=task))["task"]["fail_count"] == 1
            explained, why = await call("explain_task", id=task), assist("due", "why", task, "--json").json
            assert (explained["verdict"], explained["reason"], explained["why"]) == ("due", "retry", why["why"])
            assert (await call("complete_task", id=task))["task"]["state"] == "done"
            assert (await call("complete_task", fails=True, id=task))["error"] == "done-after-close"
            with pytest.raises(mcp.MCPError, match="no tool"):
                await client.call_tool("pause_task", {"id": task})

    asyncio.run(asyncio.wait_for(session(), 120))
