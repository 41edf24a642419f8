"""Makes the requests in its JSON argument, to a command or a URL, and prints the answers as JSON."""

import asyncio
import json
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

COMPARED = {"content", "structured_content", "is_error", "messages", "contents"}


async def observe(server: Any, requests: list[list[Any]]) -> None:  # noqa: ANN401 (the SDK takes many kinds of server)
    async with Client(server) as client:
        answers = [await getattr(client, method)(*args) for method, *args in requests]
    print(json.dumps([answer.model_dump(mode="json", include=COMPARED) for answer in answers]))


async def main(given: dict[str, Any]) -> None:
    if "stdio" in given:
        return await observe(StdioServerParameters(**given["stdio"]), given["requests"])
    async with httpx2.AsyncClient(headers={"authorization": f"Bearer {given['key']}"}, timeout=60) as http:
        await observe(streamable_http_client(given["url"], http_client=http), given["requests"])


asyncio.run(main(json.loads(sys.argv[1])))
