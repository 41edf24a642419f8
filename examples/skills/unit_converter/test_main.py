from plugin import Converter


async def test_a_marathon_in_miles():
    assert await Converter().convert(42.195, "km", "mi", digits=1) == {"amount": 26.2, "unit": "mi"}
