import inspect
import types
import typing
from collections.abc import Callable
from typing import TypeVar

Method = TypeVar("Method", bound=Callable[..., object])
Parameters = dict[str, dict[str, object]]

_JSON_TYPES: dict[object, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}


def _type_of(hint: object) -> dict[str, object]:
    origin, members = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return _type_of(next(member for member in members if member is not type(None)))
    if origin is typing.Literal:
        return {**_type_of(type(members[0])), "enum": list(members)}
    if origin is list and members and members[0] in _JSON_TYPES:
        return {"type": "array", "items": _type_of(members[0])}
    return {"type": _JSON_TYPES.get(origin or hint, "string")}


def _infer(method: Callable[..., object]) -> Parameters:
    try:
        hints = typing.get_type_hints(method)
    except NameError:
        hints = {}
    found: Parameters = {}
    for name, parameter in inspect.signature(method).parameters.items():
        if name in ("self", "cls", "vault") or parameter.kind in (
            parameter.VAR_KEYWORD,
            parameter.VAR_POSITIONAL,
        ):
            continue
        default = parameter.default
        found[name] = {**_type_of(hints.get(name, type(default))), "required": default is parameter.empty}
        if isinstance(default, str | int | float):
            found[name]["default"] = default
    return found


def feral_tool(
    name: str | None = None, description: str = "", parameters: Parameters | None = None
) -> Callable[[Method], Method]:
    """Marks a plugin's method as a tool. Without `parameters`, they are read from its signature."""

    def mark(method: Method) -> Method:
        vars(method)["_feral_tool_meta"] = {
            "name": name or method.__name__,
            "description": description or inspect.getdoc(method) or "",
            "parameters": parameters or _infer(method),
        }
        return method

    return mark
