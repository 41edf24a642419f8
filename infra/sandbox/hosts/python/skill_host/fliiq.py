from .adapter import Adapter, Json, settled
from .loading import SkillError, import_entry


class SkillAdapter(Adapter):
    def __init__(self, entries: list[str]) -> None:
        module = import_entry(entries[0], "fliiq_skill")
        if not callable(getattr(module, "handler", None)):
            raise SkillError("It has no function named handler.")
        self._handler = module.handler

    async def call(self, request: Json) -> Json:
        return {"data": await settled(self._handler(request["args"]))}
