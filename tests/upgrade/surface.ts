import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Api } from '../support/api.js';

async function runScript(script: string): Promise<string[]> {
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script]);
  return stdout.trim().split('\n');
}

function listValues(schema: any): unknown[] {
  if ('const' in schema) return [schema.const];
  return schema.type === 'null' ? [null] : (schema.enum ?? []);
}

/** Each field of a schema by path, with the values of its enum. */
function listFields(schema: any, document: any, path = '', seen: string[] = []): string[] {
  if (typeof schema !== 'object' || schema === null) return [];
  if (schema.$ref) {
    const target = document.components?.schemas?.[schema.$ref.split('/').pop()];
    return seen.includes(schema.$ref) ? [] : listFields(target, document, path, [...seen, schema.$ref]);
  }
  const inner = (child: unknown, childPath: string) => listFields(child, document, childPath, seen);
  return [
    ...listValues(schema).map((value: unknown) => `${path}=${value}`),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, child]) => [
      `${path}.${name}`,
      ...inner(child, `${path}.${name}`),
    ]),
    ...inner(schema.items, `${path}[]`),
    ...inner(schema.additionalProperties, `${path}.*`),
    ...[schema.anyOf, schema.oneOf, schema.allOf].flatMap((branches = []) =>
      branches.flatMap((branch: unknown) => inner(branch, path)),
    ),
  ];
}

function listRoutes(document: any): string[] {
  const bodyFields = (body: any) => listFields(body?.content?.['application/json']?.schema, document);
  return Object.entries<any>(document.paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).flatMap(([method, { parameters = [], requestBody, responses, ...rest }]) =>
      [
        '',
        ...[rest['x-access']].flat().map((role) => ` role ${role}`),
        ...parameters
          .filter((given: any) => given.in !== 'path')
          .map((given: any) => ` ${given.in} ${given.name}`),
        ...bodyFields(requestBody).map((field) => ` request ${field}`),
        ...Object.entries(responses)
          .filter(([status]) => status.startsWith('2'))
          .flatMap(([, body]) => bodyFields(body).map((field) => ` reply ${field}`)),
      ].map((part) => `${method.toUpperCase()} ${path}${part}`),
    ),
  );
}

/** Loads the CLI with its parser replaced, to print every command and flag in a single process. */
const LIST_COMMANDS = `
  import { Command } from 'commander';
  function print(command, name) {
    const help = command.createHelp();
    const flags = [...help.visibleOptions(command), ...(command.parent ? help.visibleOptions(root) : [])];
    console.log([name, ...flags.map(({ long }) => name + ' ' + long)].join('\\n'));
    for (const child of command.commands) print(child, name + ' ' + child.name());
  }
  let root;
  Command.prototype.parseAsync = async function () { print((root = this), 'skillyard'); };
  await import('./dist/apps/cli/src/main.js');`;

const LIST_EXPORTS = `
  for (const path of ['skillyard', 'skillyard/ai'])
    for (const [name, value] of Object.entries(await import(path))) {
      const members = [];
      for (let at = value.prototype; at && at !== Object.prototype; at = Object.getPrototypeOf(at))
        members.push(...Object.getOwnPropertyNames(at));
      for (const member of ['', ...members]) console.log('import', path, name + (member && '.' + member));
    }`;

/** Everything that a user's program can depend on, a line each, for the checkout in the working directory. */
export async function readSurface(admin: Api): Promise<string[]> {
  const { items: tools } = await admin.get('/v1/tools');
  const migrations = readdirSync('prisma/migrations').map(
    (name) => `migration ${name} ${hash('sha256', readFileSync(`prisma/migrations/${name}/migration.sql`))}`,
  );
  // Version 1 has the page at the top of its manual.
  const settingsPage = existsSync('docs/settings.md') ? 'docs/settings.md' : 'docs/reference/settings.md';
  return [
    ...new Set([
      ...listRoutes(await new Api(admin.url).get('/openapi.json')),
      ...(await runScript(LIST_COMMANDS)),
      ...(await runScript(LIST_EXPORTS)),
      ...readFileSync(settingsPage, 'utf8').match(/SKILLYARD_[A-Z_]*[A-Z]/g)!,
      ...tools
        .filter(({ skill }: any) => skill === null)
        .flatMap(({ name, inputSchema }: any) =>
          ['', ...listFields(inputSchema, {})].map((field) => `tool ${name}${field}`),
        ),
      ...migrations,
    ]),
  ].sort();
}
