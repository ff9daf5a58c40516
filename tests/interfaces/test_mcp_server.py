"""The official SDK's client against `/mcp` and `research mcp`."""

import pytest
from mcp import Client, StdioServerParameters
from mcp_types import ElicitResult

from tests.interfaces.conftest import RESEARCH, environment, research
from tests.samples import ARTICLES, BRIDGE, BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import act, answer


def on_stdio(env):
    return StdioServerParameters(command=RESEARCH[0], args=[*RESEARCH[1:], "mcp"], env=env)


async def text_of(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return "Error: " * result.is_error + result.content[0].text


@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_research_search_check_and_tools(server, web, transport):
    web.replies = [act("search_web", query=BRIDGE_QUESTION), answer(f"{BRIDGE_FACT} [1].")]
    async with Client(f"{server.url}/mcp" if transport == "http" else on_stdio(server.env)) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert {"research", "search_knowledge", "check_citation", "search_arxiv", "get_weather"} <= names
        assert "send_email" not in names

        result = await client.call_tool("research", {"question": BRIDGE_QUESTION})
        assert result.structured_content["claims"][0]["verdict"] == "supported"
        assert web.link(BRIDGE) in result.content[0].text
        assert "412 metres" in await text_of(client, "search_knowledge", query="span of the Karsel Bridge")
        wrong = {"claim": BRIDGE_FACT.replace("1987", "1978"), "passage": ARTICLES[BRIDGE]}
        assert "contradicted" in await text_of(client, "check_citation", **wrong)
        assert "= 51" in await text_of(client, "calculate", expression="15% of 340")
        assert "sailcloth" in await text_of(client, "read_page", url=web.link("Quillfruit"))
        assert (await text_of(client, "research", question=" ")).startswith("Error: The question is empty")
        assert (await text_of(client, "fly")).startswith("Error: There is no such tool")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_deletion_waits_for_the_clients_user(server, mode):
    server.api.post("/knowledge", json={"title": "Audit", "text": "The audit is in May."})
    async with Client(f"{server.url}/mcp", mode=mode) as client:
        assert "needs the user's approval" in await text_of(client, "forget_research", source="Audit")
    asked, actions = [], iter(["decline", "accept"])

    async def decide(_, form):
        asked.append(form.message)
        return ElicitResult(action=next(actions), content={})

    async with Client(on_stdio(server.env), mode=mode, elicitation_callback=decide) as client:
        for left in (1, 0):
            await client.call_tool("forget_research", {"source": "Audit"})
            assert server.api.get("/knowledge").json()["total"] == left
    assert asked[0].startswith("Delete “Audit”")


async def test_with_no_server_it_opens_the_folder_and_lets_other_commands_in(web, tmp_path):
    env = environment(web, tmp_path / "data")
    async with Client(on_stdio(env)) as client:
        await client.call_tool("store_research", {"text": "The audit is in May."})
        assert "audit is in May" in research(env, "search", "When is the audit?").stdout
        assert "audit is in May" in await text_of(client, "search_knowledge", query="When is the audit?")
