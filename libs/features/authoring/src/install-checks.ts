import { checkArguments, describeToolsPaced } from '#execution/catalog';
import { planCron } from '#features/schedules';
import { runPaced } from '#platform/process';
import {
  errorMessage,
  MAX_TOOL_TIMEOUT_MS,
  Problem,
  SKILL_NAME,
  normalizeToolName,
  type Cron,
  type JsonObject,
  type Skill,
  type Tool,
} from '#shared/contracts';
import { normalizeSchema, portableSchema } from '#shared/dialects';
import { listDistinctSecrets } from './distinct-secrets.js';

/** A cron that never fires is costly to check. The schedule of a later one says why it does not run. */
const MAX_CHECKED_CRONS = 20;

function findSchemaError(
  schema: JsonObject,
  rewrite: (schema: JsonObject) => JsonObject,
): string | undefined {
  try {
    rewrite(schema);
    return undefined;
  } catch (error) {
    return errorMessage(error);
  }
}

function assertNames({ name, tools }: Skill): void {
  const keys = new Set<string>();
  for (const word of [name, ...tools.map(({ id }) => id)]) {
    if (SKILL_NAME.test(word)) continue;
    throw new Problem(
      'invalid_skill',
      `The name ${JSON.stringify(word)} must be 1 to 128 letters, digits, "_", "." or "-".`,
    );
  }
  for (const { id } of tools) {
    if (keys.has(normalizeToolName(id)))
      throw new Problem('invalid_skill', `${name} has two tools named ${id}.`);
    keys.add(normalizeToolName(id));
  }
}

async function findCronFault(tenantId: string, skill: Skill, cron: Cron): Promise<string | null> {
  const { lastError } = await runPaced(tenantId, () => planCron(skill, cron, 'UTC'));
  const tool = skill.tools.find(({ id }) => id === (cron.flow ?? cron.tool));
  if (lastError || !tool) return lastError;
  return checkArguments(tenantId, { name: tool.id, inputSchema: tool.inputSchema }, {}).then(
    () => null,
    // A broken schema has a warning of its own.
    (error: unknown) =>
      error instanceof Problem && error.code === 'invalid_arguments'
        ? `A cron gives no arguments. ${error.message}`
        : null,
  );
}

async function listCronWarnings(tenantId: string, skill: Skill): Promise<string[]> {
  const warnings: string[] = [];
  for (const cron of skill.crons?.slice(0, MAX_CHECKED_CRONS) ?? []) {
    const fault = await findCronFault(tenantId, skill, cron);
    if (fault) warnings.push(`The cron ${cron.id} will not run. ${fault}`);
  }
  return warnings;
}

/** The checks that every format shares. A tool with a broken schema is refused alone. */
export async function checkSkill(tenantId: string, skill: Skill): Promise<Skill> {
  assertNames(skill);
  const faults: string[] = [];
  const warnings = [...skill.warnings, ...(await listCronWarnings(tenantId, skill))];
  const tools = await describeToolsPaced(tenantId, skill.tools, (given): Tool => {
    const tool = {
      ...given,
      // A skill may not keep a worker's slot for longer, whatever it declares.
      timeoutMs: given.timeoutMs && Math.min(Math.ceil(given.timeoutMs), MAX_TOOL_TIMEOUT_MS),
    };
    const outputFault = tool.outputSchema && findSchemaError(tool.outputSchema, normalizeSchema);
    if (outputFault) {
      warnings.push(`${tool.id}: its output schema is broken, and is ignored: ${outputFault}`);
      delete tool.outputSchema;
    }
    const fault = findSchemaError(tool.inputSchema, portableSchema);
    if (fault) {
      faults.push(`${tool.id}: its input schema is broken: ${fault}`);
      Object.assign(tool, {
        inputSchema: { type: 'object' },
        unavailable: `Its input schema is broken: ${fault}`,
      });
    }
    return tool;
  });
  if (faults.length === tools.length && !skill.unlistedTools?.length)
    throw new Problem(
      'invalid_skill',
      [`${skill.name} has no usable tool.`, ...faults.slice(0, 5)].join(' '),
    );
  return { ...skill, tools, secrets: listDistinctSecrets(skill), warnings: [...warnings, ...faults] };
}
