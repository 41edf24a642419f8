import { readFile } from 'node:fs/promises';
import type { Command } from 'commander';
import {
  CONNECTOR_FILE,
  revealHidden,
  type InstallResult,
  type JsonObject,
  type UpstreamChanges,
} from '#shared/contracts';
import { connect } from '../connect.js';
import { collect } from '../io.js';
import { abbreviate, note, show, table, warn } from '../output.js';
import { installEffectLines } from '../skills/reports.js';
import { addImportCommand } from './connector-import.js';

interface AddOptions {
  openapi?: string;
  mcp?: string;
  baseUrl?: string;
  include?: string[];
  exclude?: string[];
  bearer?: boolean;
}

/** `url` is where a fetched document was found, without the query, which may hold a token. */
async function readDocument(source: string): Promise<{ content: Uint8Array; url?: string }> {
  if (!/^https?:/i.test(source)) return { content: await readFile(source) };
  const response = await fetch(source);
  if (!response.ok) throw new Error(`${source} answered HTTP ${response.status}.`);
  const { origin, pathname } = new URL(response.url);
  return { content: await response.bytes(), url: origin + pathname };
}

function showInstalled(skill: InstallResult): void {
  warn(skill);
  const lead = skill.secrets.length > 1 ? 'A credential goes in' : 'Its credential goes in';
  const secrets = skill.secrets.map(({ name }) => `${lead}: skillyard secret set ${name}`);
  show(
    skill,
    [
      `Installed ${skill.name}: ${abbreviate(skill.tools.map(({ name }) => name).join(', '), 400)}`,
      ...secrets,
      ...installEffectLines(skill),
    ].join('\n'),
  );
}

async function add(name: string, { openapi, mcp, bearer, ...rest }: AddOptions): Promise<void> {
  if (Boolean(openapi) === Boolean(mcp)) throw new Error('Give either --openapi or --mcp.');
  const { pack, decodeText } = await import('#shared/formats');
  const document = openapi ? await readDocument(openapi) : undefined;
  const settings: JsonObject = {
    name,
    ...rest,
    documentUrl: rest.baseUrl ? undefined : document?.url,
    auth: bearer && { type: 'bearer' },
    mcp: mcp && { url: mcp },
  };
  const files = new Map<string, Uint8Array>([[CONNECTOR_FILE, Buffer.from(JSON.stringify(settings))]]);
  if (document)
    files.set(
      /^\s*\{/.test(decodeText(document.content)) ? 'openapi.json' : 'openapi.yaml',
      document.content,
    );
  showInstalled(
    await connect().installSkill(new Blob([await pack(files)]), {
      onSlow: () => note('Still installing...'),
    }),
  );
}

function changesText(name: string, { digest, added, changed, removed }: UpstreamChanges): string {
  const lines = [
    ...removed.map((tool) => `- ${tool}`),
    ...changed.flatMap(({ before, after }) => [`- ${JSON.stringify(before)}`, `+ ${JSON.stringify(after)}`]),
    ...added.map((tool) => `+ ${JSON.stringify(tool)}`),
  ];
  return lines.length === 0
    ? 'Nothing has changed.'
    : [...lines, `To use these: skillyard connector accept ${name} ${digest}`].join('\n');
}

export function connectorCommand(program: Command): void {
  const connector = program.command('connector').description('connect APIs and MCP servers');
  connector
    .command('add <name>')
    .description(
      `install a connector (for other settings, give "skill add" a folder with a ${CONNECTOR_FILE})`,
    )
    .option('--openapi <file or URL>', 'an OpenAPI or Swagger document')
    .option('--mcp <URL>', 'an MCP server')
    .option('--base-url <URL>', "in place of the document's server")
    .option('--include <glob>', 'keep only these operations; may be repeated', collect)
    .option('--exclude <glob>', 'leave these out; may be repeated', collect)
    .option('--bearer', 'send the secret of the same name as a bearer token')
    .action(add);
  addImportCommand(connector);
  connector
    .command('list')
    .description('list connectors')
    .action(async () => {
      const items = await connect().list('/v1/connectors');
      show(
        items,
        table(
          ['NAME', 'KIND', 'TOOLS', 'DESCRIPTION'],
          items.map(({ name, format, tools, description }) => [
            name,
            format,
            String(tools.length),
            abbreviate(description),
          ]),
        ),
      );
    });
  connector
    .command('logs <name>')
    .description('show the end of what a stdio MCP server printed, with secrets masked')
    .option('--user <name>', "only this end user's server")
    .action(async (name: string, query: { user?: string }) => {
      const { items } = await connect().get('/v1/connectors/{name}/logs', { params: { name }, query });
      const logs = items.map(
        ({ user, text, live, lastUsedAt }) =>
          `== ${user ?? 'no user'}, ${live ? 'live' : 'ended'}, last used ${lastUsedAt}\n${text}`,
      );
      show(items, logs.join('\n') || 'It has printed nothing.');
    });
  connector
    .command('check <name>')
    .description("show how an MCP server's tools, prompts and instructions differ from the pinned ones")
    .action(async (name: string) => {
      const changes = await connect().post('/v1/connectors/{name}/check', { params: { name } });
      show(changes, revealHidden(changesText(name, changes)));
    });
  connector
    .command('accept <name> <digest>')
    .description('pin what a check showed')
    .action(async (name: string, digest: string) => {
      showInstalled(
        await connect().post('/v1/connectors/{name}/accept', { params: { name }, body: { digest } }),
      );
    });
}
