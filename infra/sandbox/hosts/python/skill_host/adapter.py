import abc
import inspect
from typing import Any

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
        """Gives any of `data`, `output` and `error`."""

    async def unload(self) -> None:
        return None


async def settled(value: object) -> object:
    """Lets a skill's method be plain where its framework asks for a coroutine."""
    return await value if inspect.isawaitable(value) else value
