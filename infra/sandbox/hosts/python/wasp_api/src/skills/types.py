"""Each class takes the fields of WASP's source and of its documentation, and ignores any others."""

from collections.abc import Sequence
from enum import StrEnum


class ParamType(StrEnum):
    STRING = "string"
    INTEGER = "integer"
    FLOAT = "float"
    BOOLEAN = "boolean"


class SkillParameter:
    """A parameter whose argument arrives with its JSON type."""

    def __init__(
        self,
        name: str,
        type: str = ParamType.STRING,
        description: str = "",
        required: bool = True,
        default: object = None,
        *,
        param_type: str | None = None,
        **_: object,
    ) -> None:
        self.name = name
        self.type = self.param_type = param_type or type
        self.description = description
        self.required = required
        self.default = default


class SkillParam(SkillParameter):
    """A parameter whose argument arrives as text."""


class SkillDefinition:
    def __init__(
        self,
        name: str,
        description: str = "",
        params: Sequence[SkillParameter] = (),
        *,
        parameters: Sequence[SkillParameter] = (),
        parameters_schema: dict[str, object] | None = None,
        category: str = "general",
        requires_confirmation: bool = False,
        enabled: bool = True,
        timeout_seconds: float = 30,
        cooldown_seconds: float = 0,
        capability_level: str = "controlled",
        **others: object,
    ) -> None:
        self.name = name
        self.description = description
        self.params = self.parameters = [*params, *parameters]
        self.parameters_schema = parameters_schema or {}
        self.category = category
        self.requires_confirmation = requires_confirmation
        self.enabled = enabled
        self.timeout_seconds = timeout_seconds
        self.cooldown_seconds = cooldown_seconds
        self.capability_level = capability_level
        self.other_keywords = list(others)


class SkillResult:
    def __init__(
        self,
        skill_name: str = "",
        success: bool | None = None,
        output: object = "",
        error: str | None = "",
        execution_ms: float = 0,
        *,
        metadata: dict[str, object] | None = None,
        data: object = None,
        **_: object,
    ) -> None:
        self.skill_name = skill_name
        self.success = not error if success is None else success
        self.output = output
        self.error = error
        self.execution_ms = execution_ms
        self.metadata = metadata or {}
        self.data = data
