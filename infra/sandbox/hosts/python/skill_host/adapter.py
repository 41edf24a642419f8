import abc
import inspect
import json
from typing import Any

# A longer field is named, not cut, since part of a secret would not be masked.
_MAX_FIELD_CHARS = 1_000_000

# Skills take and give arbitrary JSON.
Json = dict[str, Any]


class Adapter(abc.ABC):
    """One framework's way of calling a skill. Making one imports the skill's files."""

    def describe(self) -> Json:
        """What only the code can tell about the skill."""
        return {}

    async def load(self) -> None:
        return None

    @abc.abstractmethod
    async def call(self, request: Json) -> Json:
        """Gives any of `data`, `output`, `error` and `extraJson`."""

    async def unload(self) -> None:
        return None


def _encode_field(name: object, value: object) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    except Exception:
        # The skill's work is done, so such a field must not fail the call.
        text = '"[not JSON]"'
    if len(text) > _MAX_FIELD_CHARS:
        text = '"[too long]"'
    return f"{json.dumps(str(name), ensure_ascii=False)}:{text}"


def encode_extra(fields: Json) -> str | None:
    """The fields of a result that have no place in the call's `data`. They go in its `note`."""
    members = [_encode_field(name, value) for name, value in fields.items() if value is not None]
    return "{" + ",".join(members) + "}" if members else None


async def settled(value: object) -> object:
    """Lets a skill's method be plain where its framework asks for a coroutine."""
    return await value if inspect.isawaitable(value) else value
