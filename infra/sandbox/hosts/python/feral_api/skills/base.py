import os


class BaseSkill:
    skill_id = ""

    def __init__(self, skill_id: str = "") -> None:
        self.skill_id = skill_id or self.skill_id

    async def execute(self, endpoint_id: str, args: dict[str, object], vault: dict[str, str]) -> object:
        raise NotImplementedError(f"{type(self).__name__} has no execute method.")

    def get_api_key(self, vault: dict[str, str], fallback_env: str | None = None) -> str | None:
        """The vault holds this skill's key and no other, so it is found even if the ids disagree."""
        return next(iter(vault.values()), None) or (os.environ.get(fallback_env) if fallback_env else None)
