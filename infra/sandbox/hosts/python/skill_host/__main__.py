"""Answers each line of JSON on descriptor 3 with one on descriptor 4. Arguments: framework, then files."""

import asyncio
import importlib
import json
import os
import sys
import traceback

from .adapter import Adapter, Json
from .loading import fault_of, message_of


class Host:
    def __init__(self, framework: str, entries: list[str]) -> None:
        self._adapter_class = importlib.import_module(f"{__package__}.{framework}").SkillAdapter
        self._entries = entries
        self._loaded: Adapter | None = None

    async def answer(self, request: Json) -> Json:
        try:
            if request["op"] == "describe":
                return {"data": self._adapter_class(self._entries).describe()}
            if not self._loaded:
                adapter = self._adapter_class(self._entries)
                await adapter.load()
                self._loaded = adapter
            return await self._loaded.call(request) if request["op"] == "call" else {}
        except (Exception, asyncio.CancelledError) as error:
            traceback.print_exc()
            return {"error": message_of(error), "fault": fault_of(error)}

    async def close(self) -> None:
        if self._loaded:
            await self._loaded.unload()


def encode(reply: Json) -> str:
    try:
        return json.dumps(reply, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        return json.dumps({"error": f"The skill returned something that is not JSON: {error}"})


def main(framework: str, *entries: str) -> None:
    host = Host(framework, list(entries))
    for descriptor in (3, 4):
        os.set_inheritable(descriptor, False)
    # One loop for the life of the process, since skills keep clients and tasks between calls.
    with asyncio.Runner() as runner, open(3, "rb") as requests, open(4, "w") as replies:
        for line in requests:
            print(encode(runner.run(host.answer(json.loads(line)))), file=replies, flush=True)
        runner.run(host.close())


main(*sys.argv[1:])
