"""Nothing here draws these, so they only carry their fields to the caller."""


class GenUIComponent:
    type = "Component"

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)

    def to_dict(self) -> dict[str, object]:
        return {"type": self.type} | {name: _plain(value) for name, value in vars(self).items()}


class GenUICard(GenUIComponent):
    type = "Card"


class GenUIMetric(GenUIComponent):
    type = "Metric"


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.to_dict() if isinstance(value, GenUIComponent) else value
