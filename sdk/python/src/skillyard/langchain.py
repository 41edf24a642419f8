"""Skillyard's tools for LangChain and LangGraph."""

from typing import Any, Unpack

from langchain_core.tools import BaseTool, ToolException

from . import AsyncSkillyard, Skillyard
from ._tools import RemoteTool, Result, ToolOptions, list_remote_tools


def _to_content(result: Result) -> str | list[dict[str, str]]:
    if result.is_error:
        raise ToolException(result.text)
    shown = [{"type": "image", "mime_type": kind, "base64": data} for kind, data in result.images]
    return [{"type": "text", "text": result.text}, *shown] if shown else result.text


class _SkillyardTool(BaseTool):
    """Not a `StructuredTool`, which would take an argument named `config` for its own."""

    _remote: RemoteTool

    def _run(self, /, **args: Any) -> object:
        return _to_content(self._remote.run(args))

    async def _arun(self, /, **args: Any) -> object:
        return _to_content(await self._remote.run_async(args))


def _adapt(tool: RemoteTool) -> BaseTool:
    adapted = _SkillyardTool(
        name=tool.name, description=tool.description, args_schema=tool.schema, handle_tool_error=True
    )
    adapted._remote = tool
    return adapted


def skillyard_tools(
    client: Skillyard | AsyncSkillyard | None = None, **options: Unpack[ToolOptions]
) -> list[BaseTool]:
    """The key's tools, for `create_agent(tools=...)` or `bind_tools`."""
    return [_adapt(tool) for tool in list_remote_tools(client, options)]
