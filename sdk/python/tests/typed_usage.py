"""Checked by mypy and never run. An ignore that is not needed fails the check."""

from typing import assert_type

from skillyard import AsyncSkillyard, Skillyard, models


def use_sync(client: Skillyard) -> None:
    assert_type(client.post("/v1/keys", body={"name": "ci", "role": "agent"})["key"], str)
    assert_type(client.list_all("/v1/calls", query={"status": "failed"}), list[models.Call])
    client.post("/v1/keys", body={"name": "ci", "role": "boss"})  # type: ignore[call-overload]
    client.get("/v1/calls/{id}")  # type: ignore[call-overload]
    client.get("/v1/nowhere")  # type: ignore[call-overload]


async def use_async(client: AsyncSkillyard) -> None:
    call = await client.call("echo", {"message": "hello"}, user="ana")
    async for event in client.follow(call["id"]):
        if event["event"] == "output":
            assert_type(event["data"], models.OutputChunk)
