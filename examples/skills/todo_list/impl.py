import json

from config.loader import feral_data_home
from skills.base import BaseSkill


class Tasks(BaseSkill):
    def __init__(self) -> None:
        super().__init__(skill_id="todo_list")

    async def execute(
        self, endpoint_id: str, args: dict[str, str], vault: dict[str, str]
    ) -> dict[str, object]:
        file = feral_data_home() / f"{self.skill_id}.json"
        tasks: list[str] = json.loads(file.read_text()) if file.exists() else []
        if endpoint_id == "add":
            tasks.append(args["task"])
        elif endpoint_id == "finish":
            if args["task"] not in tasks:
                return {"success": False, "status_code": 404, "error": "There is no such task."}
            tasks.remove(args["task"])
        if endpoint_id != "list":
            file.write_text(json.dumps(tasks))
        return {"success": True, "data": {"tasks": tasks}}
