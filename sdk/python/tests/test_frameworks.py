"""Each framework runs its own loop with its own fake model, which makes the same five calls."""

import asyncio
import json
import os
import re

import agents
import pydantic_ai
import pytest
import skillyard.langchain
import skillyard.openai_agents
import skillyard.pydantic_ai
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from skillyard import AsyncSkillyard

CALLS = [
    ("calculate", {"expression": "6 * 7"}),
    ("calculate", {"expression": "1 +"}),
    ("calculate", {}),
    ("datetime", {}),
    ("studio__draw", {"config": "wide", "self": "portrait"}),
]


def run_openai_agents(client, calls, **options):
    steps = [[function_call(name, args, call_id=f"c{index}")] for index, (name, args) in enumerate(calls)]
    model = ScriptedModel([*steps, [assistant_message("Done.")]])
    agent = agents.Agent(
        "test", model=model, tools=skillyard.openai_agents.skillyard_tools(client, **options)
    )
    assert asyncio.run(agents.Runner.run(agent, "Go.")).final_output == "Done."
    return [item["output"] for item in model.last_call.input if item.get("type") == "function_call_output"]


class FakeToolModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def run_langchain(client, calls, **options):
    steps = [
        AIMessage("", tool_calls=[{"id": f"c{index}", "name": name, "args": args}])
        for index, (name, args) in enumerate(calls)
    ]
    model = FakeToolModel(messages=iter([*steps, "Done."]))
    agent = create_agent(model, skillyard.langchain.skillyard_tools(client, **options))
    prompt = {"messages": ["Go."]}
    state = asyncio.run(agent.ainvoke(prompt)) if isinstance(client, AsyncSkillyard) else agent.invoke(prompt)
    return [message.content for message in state["messages"] if message.type == "tool"]


def run_pydantic_ai(client, calls, **options):
    steps = iter([*(ToolCallPart(name, args) for name, args in calls), TextPart("Done.")])
    model = FunctionModel(lambda messages, info: ModelResponse([next(steps)]))
    agent = pydantic_ai.Agent(model, tools=skillyard.pydantic_ai.skillyard_tools(client, **options))
    messages = json.loads(asyncio.run(agent.run("Go.")).all_messages_json())
    return [
        part["content"] for each in messages for part in each["parts"] if part["part_kind"] == "tool-return"
    ]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("run", [run_openai_agents, run_langchain, run_pydantic_ai])
def test_the_model_gets_results_failures_holds_and_images(run, is_async, client, key):
    connector = {"name": "studio", "mcp": {"url": os.environ["TEST_MCP_URL"]}}
    client.install_skill({"files": {"connector.json": json.dumps(connector)}})
    client.put("/v1/policy", body={"rules": [{"tool": "datetime", "effect": "ask"}]})

    def connect():
        return AsyncSkillyard(key=key) if is_async else client

    result, failure, refusal, held, drawing = run(connect(), CALLS, user="ana")
    calls = client.list_all("/v1/calls", query={"order": "oldest"})
    assert result == "6 * 7 = 42"
    assert calls[1]["error"]["message"] in failure
    assert "expression" in refusal
    assert [part["type" if "type" in part else "kind"] for part in drawing[1:]] in (
        ["input_image"],
        ["image"],
        ["binary"],
    )
    assert "iVBORw0KGgo" in json.dumps(drawing)
    assert (calls[-1]["args"], calls[-1]["user"]) == (CALLS[-1][1], "ana")

    collect = json.loads(re.search(r"get_call_result with (\{.*\})", held)[1])
    client.approve(collect["id"])
    assert run(connect(), [("get_call_result", collect)], user="ana") == [
        client.wait(collect["id"])["output"]
    ]


@pytest.mark.parametrize("run", [run_openai_agents, run_langchain, run_pydantic_ai])
def test_a_failed_call_with_an_image_is_a_failure(run, client):
    connector = {"name": "studio", "mcp": {"url": os.environ["TEST_MCP_URL"]}}
    client.install_skill({"files": {"connector.json": json.dumps(connector)}})
    [failure] = run(client, [("studio__draw", {"config": "fail"})])
    # These two frameworks take a failure as text alone.
    text = failure[0]["text"] if run is run_openai_agents else failure
    assert text.startswith("Error: ")
