import builtins
import inspect
import json

from src import skills as api
from src.skills import SkillBase, SkillDefinition, SkillParam, SkillParameter, SkillResult

from .adapter import Adapter, Json, encode_extra, settled
from .loading import SkillError, find_subclasses, import_entry

_FAILURE = "The skill reported a failure."
_JSON_TYPES = {
    "float": "number",
    "int": "integer",
    "bool": "boolean",
    "str": "string",
    "list": "array",
    "dict": "object",
}


def _property_of(param: SkillParameter) -> Json:
    default = "" if param.default in (None, "") else f" Default: {param.default}."
    return {
        "type": _JSON_TYPES.get(param.type, param.type),
        "description": f"{param.description}{default}".strip(),
    }


def _schema_of(definition: SkillDefinition) -> Json:
    if definition.parameters_schema or not definition.params:
        return {"type": "object", **definition.parameters_schema}
    return {
        "type": "object",
        "properties": {param.name: _property_of(param) for param in definition.params},
        "required": [param.name for param in definition.params if param.required and param.default is None],
    }


class _Tool:
    def __init__(self, skill: SkillBase) -> None:
        self._skill = skill
        self._definition = skill.definition()

    def describe(self) -> Json:
        definition = self._definition
        return {
            "name": definition.name,
            "description": definition.description,
            "inputSchema": _schema_of(definition),
            "category": definition.category,
            "level": definition.capability_level.upper(),
            "asks": bool(definition.requires_confirmation),
            "enabled": bool(definition.enabled),
            "timeoutSeconds": definition.timeout_seconds,
            "cooldownSeconds": definition.cooldown_seconds,
            "otherKeywords": getattr(definition, "other_keywords", []),
        }

    async def call(self, request: Json) -> Json:
        result = await settled(self._skill.execute(**self._arguments_of(request)))
        if isinstance(result, dict) and result.get("success") is False:
            return {"data": result, "error": str(result.get("error") or _FAILURE)}
        if not isinstance(result, SkillResult):
            return {"data": result}
        error = None if result.success else str(result.error or result.output or _FAILURE)
        extra = {"metadata": result.metadata or None, "data": result.data}
        if result.success and result.error:
            extra["error"] = result.error
        if isinstance(result.output, str):
            reply = {"output": result.output, "data": extra.pop("metadata") or extra.pop("data")}
        else:
            reply = {"data": result.output}
        return {**reply, "error": error, "extraJson": encode_extra(extra)}

    def _arguments_of(self, request: Json) -> Json:
        args: Json = dict(request["args"])
        for param in self._definition.params:
            if param.name not in args and param.required and param.default is not None:
                args[param.name] = param.default
            # Skills written against WASP's source parse their own arguments from text.
            if isinstance(param, SkillParam) and not isinstance(args.get(param.name, ""), str):
                args[param.name] = json.dumps(args[param.name])
        accepted = inspect.signature(self._skill.execute).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
        caller = {"chat_id": request["session"] or "", "user_id": request["user"] or ""}
        declared = {param.name for param in self._definition.params} & args.keys()
        return args | {
            name: value
            for name, value in caller.items()
            if (takes_any or name in accepted) and name not in declared
        }


class SkillAdapter(Adapter):
    def __init__(self, entries: list[str]) -> None:
        # WASP's own documentation uses these names without importing them.
        vars(builtins).update({name: getattr(api, name) for name in api.__all__})
        modules = [import_entry(entry, "src.skills.installed") for entry in entries]
        classes = find_subclasses(modules, SkillBase, ("Skill", "GeneratedSkill", "CompositeSkill"))
        if not classes:
            raise SkillError("It defines no subclass of SkillBase.")
        self._tools = {skill.__name__: _Tool(skill()) for skill in classes}

    def describe(self) -> Json:
        return {"tools": [{**tool.describe(), "className": name} for name, tool in self._tools.items()]}

    async def call(self, request: Json) -> Json:
        name = request.get("className") or next(iter(self._tools))
        return await self._tools[name].call(request)
