from feral_sdk import FeralPlugin, feral_tool

# Each unit in its quantity's base unit.
QUANTITIES: list[dict[str, float]] = [
    {"m": 1, "km": 1000, "cm": 0.01, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"kg": 1, "g": 0.001, "lb": 0.45359237, "oz": 0.028349523125},
    {"s": 1, "min": 60, "h": 3600, "d": 86400},
]


class Converter(FeralPlugin):
    name = "unit_converter"
    description = "Converts lengths, masses and durations."
    version = "1.0.0"

    @feral_tool(description="Converts an amount from one unit to another, such as km to mi.")
    async def convert(self, amount: float, source: str, target: str, digits: int = 4) -> dict[str, object]:
        for units in QUANTITIES:
            if source in units and target in units:
                return {"amount": round(amount * units[source] / units[target], digits), "unit": target}
        raise ValueError(f"{source} cannot be converted to {target}.")

    @feral_tool(description="Lists the units, grouped by what they measure.")
    async def units(self) -> list[list[str]]:
        return [list(units) for units in QUANTITIES]
