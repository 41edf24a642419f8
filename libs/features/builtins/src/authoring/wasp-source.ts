import { assertTextFits } from '#features/authoring';

export interface SkillOutline {
  name: string;
  description: string;
  params: string[];
}

const INDENT = ' '.repeat(8);
const BODY_MARK = `${INDENT}# The code given to skill_manager:\n`;

/** A comment, a string (to the end, if it is never closed) or a line break. */
const PYTHON_TOKEN = /#.*|("""|''')(?:\\[^]?|[^\\])*?(?:\1|$)|(["'])(?:\\[^]?|[^\\\n])*?(?:\2|(?=\n)|$)|\n/g;

/** A string that runs over several lines stays with its first, since indenting it would change its text. */
function splitLines(code: string): string[] {
  const breaks = [...code.matchAll(PYTHON_TOKEN)].flatMap(({ 0: token, index }) =>
    token === '\n' ? index : [],
  );
  return [-1, ...breaks].map((start, line) => code.slice(start + 1, breaks[line]));
}

function dedent(code: string): string[] {
  const lines = splitLines(
    code
      .replace(/^\ufeff/, '')
      .replaceAll('\r\n', '\n')
      .trimEnd(),
  );
  const margin = /^[ \t]*/.exec(lines.find((line) => line.trim()) ?? '')?.[0] ?? '';
  return lines.map((line) => (line.startsWith(margin) ? line.slice(margin.length) : line));
}

/** Builds a skill.py from a whole class, or from the body of `execute`. JSON strings are valid Python strings. */
export function skillSource({ name, description, params }: SkillOutline, code: string): string {
  // Splitting many lines is slow.
  assertTextFits('skill.py', code);
  const lines = dedent(code);
  if (lines.some((line) => /^class \w+ ?\(.*\bSkillBase\b/.test(line))) return `${lines.join('\n')}\n`;
  const definitions = params.map((param) => `SkillParam(name=${JSON.stringify(param)}, required=False)`);
  return `from src.skills.base import SkillBase
from src.skills.types import ParamType, SkillDefinition, SkillParam, SkillResult

_skill_name = ${JSON.stringify(name)}


class Skill(SkillBase):
    def definition(self) -> SkillDefinition:
        return SkillDefinition(
            name=_skill_name,
            description=${JSON.stringify(description)},
            params=[${definitions.join(', ')}],
        )

    async def execute(self, **kwargs: str) -> SkillResult:
${BODY_MARK}${lines.map((line) => line && INDENT + line).join('\n')}
`;
}

/** The body that `skillSource` wrapped, or undefined for other source. */
export function extractSkillBody(source: string): string | undefined {
  return source.split(BODY_MARK)[1];
}
