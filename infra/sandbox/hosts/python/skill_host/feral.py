import os

from feral_sdk import FeralPlugin
from skills import call_context, impl
from skills.base import BaseSkill

from .adapter import Adapter, Json, encode_extra, settled
from .loading import SkillError, find_subclass, import_entry


def _instantiate(entries: list[str]) -> FeralPlugin | BaseSkill:
    modules = [import_entry(entry, "skills.installed") for entry in entries]
    # A plugin comes first: a BaseSkill beside one is only its adapter.
    if plugin := find_subclass(modules, FeralPlugin):
        return plugin()
    if registered := impl.registered():
        return registered
    if skill := find_subclass(modules, BaseSkill):
        return skill()
    raise SkillError("It defines no subclass of FeralPlugin or BaseSkill.")


class SkillAdapter(Adapter):
    def __init__(self, entries: list[str]) -> None:
        self._skill = _instantiate(entries)

    def describe(self) -> Json:
        return {"manifest": self._skill.to_manifest()} if isinstance(self._skill, FeralPlugin) else {}

    async def load(self) -> None:
        await self._run_hook("on_load")

    async def unload(self) -> None:
        await self._run_hook("on_unload")

    async def call(self, request: Json) -> Json:
        skill_id, tool = request["skill"], request["tool"]
        key = os.environ.get(f"FERAL_KEY_{skill_id}")
        call_context.bind(request["session"] or "", f"{skill_id}__{tool}", request["callId"])
        result = await settled(self._skill.execute(tool, request["args"], {skill_id: key} if key else {}))
        if not isinstance(result, dict) or "success" not in result:
            return {"data": result}
        error = None if result["success"] else str(result.get("error") or "The skill reported a failure.")
        rest = {
            name: value for name, value in result.items() if name not in ("success", "status_code", "error")
        }
        data, extra = (rest.pop("data"), rest) if "data" in rest else (rest or None, {})
        if not error and result.get("error"):
            extra["error"] = result["error"]
        return {"data": data, "error": error, "extraJson": encode_extra(extra)}

    async def _run_hook(self, name: str) -> None:
        if hook := getattr(self._skill, name, None):
            await settled(hook())
