import type { Command } from 'commander';
import type { ImportPlan, ImportResult } from '#shared/contracts';
import { connect } from '../connect.js';
import { readSecret, readText } from '../io.js';
import { note, show } from '../output.js';
import { describeDisabled } from '../skills/reports.js';

function describePlan({ items, skipped }: ImportPlan): string {
  return [
    ...items.flatMap(({ name, notes, error }) => [
      name,
      ...(error ? [`Cannot be imported. ${error}`] : notes).map((line) => `  ${line}`),
    ]),
    ...skipped.map(({ name, reason }) => `${name}\n  Left out. ${reason}`),
  ].join('\n');
}

function describeOutcome({
  name,
  error,
  changed,
  tools,
  packages = {},
  enabled = true,
  warnings = [],
}: ImportResult['items'][number]): string {
  if (error) return `${name} failed: ${error}`;
  const outcome = changed
    ? `Installed ${name}, with ${tools} tools.`
    : `${name} was already installed like this.`;
  const pins = Object.entries(packages).map(([named, version]) => `${named} ${version}`);
  return [
    pins.length > 0 ? `${outcome} Pinned: ${pins.join(', ')}.` : outcome,
    ...(enabled ? [] : [describeDisabled(name)]),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n  ');
}

/** From the environment, where `api-key` may also be API_KEY, or else asked for at a terminal. */
async function findValues(
  { variables, missingVariables }: ImportPlan,
  mayAsk: boolean,
): Promise<Record<string, string>> {
  const values: Record<string, string> = {};
  for (const name of variables) {
    const given = process.env[name] ?? process.env[name.replaceAll(/\W/g, '_').toUpperCase()];
    const value =
      given ??
      (mayAsk && missingVariables.includes(name) ? await readSecret(`Value for ${name}: `) : undefined);
    if (value !== undefined) values[name] = value;
  }
  return values;
}

async function importFile(file: string, { dryRun = false }: { dryRun?: boolean }): Promise<void> {
  const client = connect();
  const config = await readText(file);
  const wanted = await client.post('/v1/connectors/import/plan', { body: { config } });
  const body = { config, variables: await findValues(wanted, process.stdin.isTTY && !dryRun) };
  const plan = await client.post('/v1/connectors/import/plan', { body });
  if (plan.items.some(({ error }) => error)) process.exitCode = 1;
  if (dryRun) {
    show(plan, describePlan(plan));
    return;
  }
  note(describePlan(plan));
  const items: ImportResult['items'] = [];
  // One request for each, so that none outlasts a proxy's timeout.
  for (const { name } of plan.items)
    items.push(...(await client.post('/v1/connectors/import', { body: { ...body, only: [name] } })).items);
  show({ items, skipped: plan.skipped }, items.map(describeOutcome).join('\n'));
  if (items.some(({ error }) => error)) process.exitCode = 1;
}

export function addImportCommand(connector: Command): void {
  connector
    .command('import <file>')
    .description('install the MCP servers in a file of Claude Desktop, Claude Code, Cursor or VS Code')
    .option('--dry-run', 'only say what would be done')
    .action(importFile);
}
