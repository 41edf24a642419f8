import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Parameter:
    name: str
    type: str = "string"
    description: str = ""
    required: bool = True
    default: object = None
    enum: list[object] | None = None

    def to_dict(self) -> dict[str, object]:
        return asdict(self)


@dataclass
class Endpoint:
    id: str
    description: str = ""
    method: str = "POST"
    url: str = ""
    params: list[Parameter] = field(default_factory=list)
    ui_hint: str | None = None

    def to_dict(self) -> dict[str, object]:
        return asdict(self)


@dataclass
class SkillManifest:
    skill_id: str
    description: str = ""
    version: str = "1.0.0"
    brand: dict[str, str] = field(default_factory=dict)
    endpoints: list[Endpoint] = field(default_factory=list)
    trigger_phrases: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, object]:
        return asdict(self)

    def to_json(self, indent: int = 2) -> str:
        return json.dumps(self.to_dict(), indent=indent)

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.to_json(), encoding="utf-8")
