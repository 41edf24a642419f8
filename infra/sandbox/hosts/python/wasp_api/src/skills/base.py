from .types import ParamType, SkillDefinition, SkillParam, SkillParameter, SkillResult

__all__ = ["ParamType", "SkillBase", "SkillDefinition", "SkillParam", "SkillParameter", "SkillResult"]


class SkillBase:
    def definition(self) -> SkillDefinition:
        """A skill may state the same fields as class attributes instead."""
        attributes = {name: getattr(self, name) for name in dir(type(self)) if not name.startswith("_")}
        return SkillDefinition(**{"name": type(self).__name__.lower(), **attributes})

    async def execute(self, **kwargs: object) -> SkillResult:
        raise NotImplementedError(f"{type(self).__name__} has no execute method.")
