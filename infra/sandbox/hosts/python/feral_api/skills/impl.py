from .base import BaseSkill

_instances: dict[str, BaseSkill] = {}


def register_instance(skill_id: str, instance: BaseSkill) -> None:
    _instances[skill_id] = instance


def register_skill(skill_class: type[BaseSkill]) -> type[BaseSkill]:
    instance = skill_class()
    register_instance(instance.skill_id, instance)
    return skill_class


def get_implementation(skill_id: str) -> BaseSkill | None:
    return _instances.get(skill_id)


def registered() -> BaseSkill | None:
    """A sandbox holds one skill, so this is the one, if it registered itself."""
    return next(iter(_instances.values()), None)
