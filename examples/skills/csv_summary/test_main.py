from skill import Skill


async def test_empty_cells_are_left_out():
    result = await Skill().execute(text="item,price\ntea,2\nair,\njam,4\n", column="price")
    assert result.output == "count 2, sum 6, mean 3, median 3"
