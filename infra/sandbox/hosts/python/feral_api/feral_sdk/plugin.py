import functools
import inspect
from typing import Any

from skills.base import BaseSkill

# Tools take and give arbitrary JSON.
Json = dict[str, Any]


def _failure(status: int, error: str) -> Json:
    return {"success": False, "status_code": status, "data": None, "error": error}


class FeralPlugin:
    name = ""
    description = ""
    version = "0.1.0"
    author = ""

    def __init__(self) -> None:
        self.name = self._skill_id()

    @functools.cached_property
    def tools(self) -> dict[str, Json]:
        marked = inspect.getmembers(type(self), lambda member: hasattr(member, "_feral_tool_meta"))
        return {
            method._feral_tool_meta["name"]: {
                "handler": getattr(self, attribute),
                "meta": method._feral_tool_meta,
            }
            for attribute, method in marked
        }

    def to_manifest(self) -> Json:
        return {
            "skill_id": self._skill_id(),
            "version": self.version,
            "author": self.author,
            "description": self.description,
            "categories": ["plugin"],
            "endpoints": [
                {
                    "id": name,
                    "method": "PYTHON",
                    "url": "",
                    "description": tool["meta"]["description"],
                    "params": [{"name": param, **rest} for param, rest in tool["meta"]["parameters"].items()],
                }
                for name, tool in self.tools.items()
            ],
        }

    async def execute(self, endpoint_id: str, args: Json, vault: dict[str, str] | None = None) -> Json:
        if endpoint_id not in self.tools:
            return _failure(404, f"The plugin has no tool named {endpoint_id}.")
        handler = self.tools[endpoint_id]["handler"]
        extra = {"vault": vault or {}} if "vault" in inspect.signature(handler).parameters else {}
        try:
            result = handler(**(args | extra))
            data = await result if inspect.isawaitable(result) else result
        except Exception as error:
            return _failure(500, str(error) or type(error).__name__)
        return {"success": True, "status_code": 200, "data": data, "error": None}

    async def on_load(self) -> None:
        """Called before the first call that a sandbox serves."""

    async def on_unload(self) -> None:
        """Called when that sandbox is retired."""

    @classmethod
    def runtime_skill(cls) -> type[BaseSkill]:
        """The plugin in the shape of a `BaseSkill`."""

        class RuntimeSkill(BaseSkill):
            def __init__(self) -> None:
                self.plugin = cls()
                super().__init__(self.plugin._skill_id())

            async def execute(self, endpoint_id: str, args: Json, vault: dict[str, str]) -> Json:
                return await self.plugin.execute(endpoint_id, args, vault)

        return RuntimeSkill

    def _skill_id(self) -> str:
        return self.name or type(self).__name__.lower().replace("plugin", "") or "plugin"
