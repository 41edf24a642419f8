"""Skillyard's tools for the OpenAI Agents SDK."""

import json
from typing import Unpack

from agents import FunctionTool, Tool, ToolOutputImage, ToolOutputText

from . import AsyncSkillyard, Skillyard
from ._tools import RemoteTool, ToolOptions, list_remote_tools


def _adapt(tool: RemoteTool) -> Tool:
    async def invoke(_context: object, arguments: str) -> object:
        try:
            args = json.loads(arguments or "{}")
            json.dumps(args, allow_nan=False)
        except ValueError as error:
            return f"The arguments are not JSON: {error}"
        text, images, is_error = await tool.run_async(args)
        # The framework has no flag for a failed result.
        if is_error and not text.startswith("Error: "):
            text = f"Error: {text}"
        shown = [ToolOutputImage(image_url=f"data:{kind};base64,{data}") for kind, data in images]
        return [ToolOutputText(text=text), *shown] if shown else text

    # Strict mode would make every optional argument required.
    return FunctionTool(tool.name, tool.description, tool.schema, invoke, strict_json_schema=False)


def skillyard_tools(
    client: Skillyard | AsyncSkillyard | None = None, **options: Unpack[ToolOptions]
) -> list[Tool]:
    """The key's tools, for `Agent(tools=...)`."""
    return [_adapt(tool) for tool in list_remote_tools(client, options)]
