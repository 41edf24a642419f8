from impl import Tasks


async def test_a_finished_task_is_gone():
    await Tasks().execute("add", {"task": "water the plants"}, {})
    assert (await Tasks().execute("finish", {"task": "water the plants"}, {}))["data"] == {"tasks": []}
