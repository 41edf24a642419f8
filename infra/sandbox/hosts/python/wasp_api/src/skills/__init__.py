from .base import SkillBase
from .types import ParamType, SkillDefinition, SkillParam, SkillParameter, SkillResult

__all__ = ["ParamType", "SkillBase", "SkillDefinition", "SkillParam", "SkillParameter", "SkillResult"]
