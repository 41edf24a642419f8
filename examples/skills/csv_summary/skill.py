import csv
import io
import statistics

from src.skills.base import SkillBase
from src.skills.types import SkillDefinition, SkillParam, SkillResult

NAME = "csv_summary"


class Skill(SkillBase):
    def definition(self) -> SkillDefinition:
        return SkillDefinition(
            name=NAME,
            description="Gives the count, sum, mean and median of a numeric column of CSV text.",
            params=[
                SkillParam(name="text", description="The CSV, with a header row."),
                SkillParam(name="column", description="The column's header."),
            ],
        )

    async def execute(self, text: str, column: str, **kwargs: str) -> SkillResult:
        rows = csv.DictReader(io.StringIO(text))
        values = [float(row[column]) for row in rows if row.get(column)]
        if not values:
            return SkillResult(skill_name=NAME, success=False, output="", error=f"{column} has no values.")
        mean, median = statistics.fmean(values), statistics.median(values)
        output = f"count {len(values)}, sum {sum(values):.10g}, mean {mean:.10g}, median {median:.10g}"
        return SkillResult(skill_name=NAME, success=True, output=output)
