import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import { Skillyard } from '#shared/sdk';
import { loadConfig } from '#platform/config';
import {
  describePermissions,
  type MarketItem,
  type MarketPreview,
  type SkillSwitches,
} from '#shared/contracts';
import { connect, connectAsOperator } from '../connect.js';
import { defaultKeyFile, ensureKey, readKey, signedArchive, toForm } from '../marketplace/publishing.js';
import { abbreviate, note, show, table, warn } from '../output.js';
import { describeSkill, installEffectLines } from '../skills/reports.js';
import { addSwitchOptions } from '../skills/switches.js';

const PAGE_SIZE = 200;

interface SigningOptions {
  key?: string;
  registry?: string;
}

function describePreview({
  name,
  version,
  publisher,
  signature,
  permission_details: details,
  secrets,
  changes,
  warnings,
}: MarketPreview): string {
  const powers = [
    ...details.map(({ label, description }) => `  ${label}: ${description}`),
    ...secrets.map((secret) => `  Secret: ${secret.name}`),
  ];
  return [
    `${name} ${version}, signed by ${publisher} (${signature.publisher_key})`,
    ...(powers.length > 0 ? powers : ['  It reaches nothing outside itself.']),
    ...(changes
      ? [
          `Since ${changes.from_version}: adds ${describePermissions(changes.added) || 'nothing'}; drops ${describePermissions(changes.removed) || 'nothing'}.`,
        ]
      : []),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n');
}

/** With no terminal there is nobody to ask, and running the command is the consent. */
async function isConfirmed(): Promise<boolean> {
  if (!process.stdin.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return /^y/i.test(await terminal.question('Install it? [y/N] ').finally(() => terminal.close()));
}

function connectToRegistry({ registry }: SigningOptions): Skillyard {
  return registry ? new Skillyard({ url: registry, key: loadConfig().registryToken ?? '' }) : connect();
}

/** Ends at a page that adds nothing, since an outside registry may ignore `offset` or give shorter pages. */
async function searchAll(q: string): Promise<MarketItem[]> {
  const client = connect();
  const found = new Map<string, MarketItem>();
  for (;;) {
    const offset = found.size;
    const { results } = await client.get('/api/marketplace/search', {
      query: { q, limit: PAGE_SIZE, offset },
    });
    for (const item of results) found.set(item.id, item);
    if (found.size === offset) return [...found.values()];
  }
}

function addInstalling(market: Command): void {
  market
    .command('search [words...]')
    .description('find skills in the registry')
    .action(async (words: string[]) => {
      const reply = { results: await searchAll(words.join(' ')) };
      const rows = reply.results.map(({ name, version, publisher, description }) => [
        name,
        version,
        publisher,
        abbreviate(description, 60),
      ]);
      show(
        reply,
        rows.length > 0 ? table(['NAME', 'VERSION', 'PUBLISHER', 'DESCRIPTION'], rows) : 'Nothing matches.',
      );
    });
  addSwitchOptions(market.command('install <name>'))
    .description('show what a skill can reach, then install or update it')
    .option('-y, --yes', 'do not ask')
    .action(async (id: string, { yes, enabled, repeatable }: SkillSwitches & { yes?: boolean }) => {
      const client = connect();
      const preview = await client.post('/api/marketplace/preview', {
        body: { id },
      });
      note(describePreview(preview));
      if (!yes && !(await isConfirmed())) throw new Error('Nothing was installed.');
      const body = { id, install_token: preview.install_token };
      const query = { enabled: enabled?.toString(), repeatable: repeatable?.toString() };
      const installed = await client.post('/api/marketplace/install', { body, query });
      show(installed, [`Installed ${describeSkill(installed)}`, ...installEffectLines(installed)].join('\n'));
    });
  market
    .command('installed')
    .description('list what you installed, and what the registry has withdrawn of it')
    .action(async () => {
      const reply = await connect().get('/api/marketplace/installed');
      const rows = reply.skills.map(({ name, version, publisher, withdrawn }) => [
        name,
        version,
        publisher,
        withdrawn ? 'withdrawn' : '',
      ]);
      show(reply, table(['NAME', 'VERSION', 'PUBLISHER', ''], rows));
    });
  market
    .command('unpin <publisher>')
    .description("forget a publisher's pinned key, after they have changed it")
    .action(async (publisher: string) => {
      const reply = await connect().delete('/api/marketplace/pins/{publisher}', { params: { publisher } });
      show(reply, `The next install from ${publisher} pins its key anew.`);
    });
}

function addPublishing(market: Command): void {
  const command = (usage: string, description: string): Command =>
    market
      .command(usage)
      .description(description)
      .option('--key <file>', 'the signing key (default: publisher.pem in the home)')
      .option('--registry <url>', 'an outside registry, with SKILLYARD_REGISTRY_TOKEN');

  command('keygen', 'make a signing key if there is none, and register it').action(
    async (options: SigningOptions) => {
      const { key: file = defaultKeyFile() } = options;
      const isNew = await ensureKey(file);
      const publicKey = (await import('#shared/formats')).exportPublicKey(await readKey(file));
      await connectToRegistry(options).post('/api/v1/auth/github/register_pubkey', {
        body: { pubkey_hex: publicKey },
      });
      show(
        { file, publicKey },
        `${isNew ? 'Made' : 'Kept'} ${file}, and registered its public key ${publicKey}.`,
      );
    },
  );
  command('publish <path>', 'sign a skill and submit it for review')
    .option('--as <version>', 'its version in the registry (default: the one in its files)')
    .action(async (path: string, options: SigningOptions & { as?: string }) => {
      const { bundle, signature } = await signedArchive(path, await readKey(options.key ?? defaultKeyFile()));
      const { name, description, ...skill } = await connect().post('/v1/skills/check', { body: bundle });
      const version = options.as ?? skill.version;
      const manifest = JSON.stringify({ kind: 'skill', name, skill_id: name, version, description });
      const published = await connectToRegistry(options).post('/api/v1/publish', {
        body: toForm(bundle, { signature, manifest_json: manifest }),
      });
      const { toPublicationWarnings } = await import('#shared/formats');
      const { warnings = toPublicationWarnings(skill.warnings) } = published;
      warn({ warnings });
      show(
        { ...published, warnings },
        `Submitted ${name} ${version} as ${published.id}. ${published.message}`,
      );
    });
  market
    .command('submissions')
    .description("list what you published, with the operator's decisions and notes")
    .action(async () => {
      const reply = await connect().get('/api/v1/publisher/submissions');
      const rows = reply.items.map(({ name, version, status, notes }) => [
        name,
        version,
        status,
        notes ?? '',
      ]);
      show(reply, table(['NAME', 'VERSION', 'STATUS', 'NOTES'], rows));
    });
}

function addReviewing(market: Command): void {
  const review = market.command('review').description('as the operator, decide what tenants have submitted');
  review
    .command('list', { isDefault: true })
    .description('list the submissions that wait')
    .action(async () => {
      const reply = await connectAsOperator().get('/api/v1/review/queue');
      const rows = reply.items.map(({ id, name, version, publisher, permissions, hosts }) => [
        id,
        name,
        version,
        publisher,
        [...permissions, ...hosts].join(', '),
      ]);
      show(
        reply,
        rows.length > 0
          ? table(['ID', 'NAME', 'VERSION', 'PUBLISHER', 'REACHES'], rows)
          : 'No submission is waiting.',
      );
    });
  for (const verb of ['approve', 'reject', 'quarantine'] as const) {
    review
      .command(`${verb} <id>`)
      .description(`${verb} a submission`)
      .option('--notes <text>', 'for its publisher')
      .action(async (id: string, body: { notes?: string }) => {
        const item = await connectAsOperator().post(`/api/v1/review/{id}/${verb}`, { params: { id }, body });
        show(item, `${item.name} ${item.version} is ${item.status}.`);
      });
  }
}

export function marketplaceCommand(program: Command): void {
  const market = program.command('marketplace').description('find, install and publish signed skills');
  addInstalling(market);
  addPublishing(market);
  addReviewing(market);
}
