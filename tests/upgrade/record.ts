// Records what a release stores and offers, for the upgrade tests: npm run record-release -- BUILT_CHECKOUT VERSION
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { Api } from '../support/api.js';
import { volumesLabelled } from '../support/sandbox-drivers.js';
import { useScriptedModel } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { startStores } from '../support/stores.js';
import { readSurface } from './surface.js';

const [checkout, version] = process.argv.slice(2);
const folder = resolve(`tests/upgrade/version-${version}`);
mkdirSync(folder, { recursive: true });
process.chdir(checkout!);

// These guard nothing but the recording.
const keys = {
  SKILLYARD_MASTER_KEY: 'recorded-master-key'.padEnd(32, '-'),
  SKILLYARD_OPERATOR_KEY: 'recorded-operator-key'.padEnd(32, '-'),
};
const stores = await startStores();
const stack = await Stack.start({ ...keys, SKILLYARD_SANDBOX: 'docker' });
await stack.waitForSandboxStatus();
const admin = await stack.tenant();
writeFileSync(join(folder, 'surface.txt'), `${(await readSurface(admin)).join('\n')}\n`);

const ada = await admin.withKey({ name: 'ada', user: 'ada', maxTier: 'RESTRICTED' });
const revoked = await admin.withKey({ name: 'revoked' });
await admin.ok('DELETE', `/v1/keys/${revoked.keyId}`);
for (const text of ['First.', 'Second.'])
  await admin.install({
    'SKILL.md': `---\nname: notes\ndescription: Notes.\n---\n${text}`,
    'scripts/hi.py': 'print("hi")',
  });
await admin.install({
  'SKILL.md': '---\nname: reveal\ndescription: Shows its secret backwards.\n---\nText.',
  'fliiq.yaml': 'input_schema: {type: object}\ncredentials: [TOKEN]\n',
  'main.py': "import os\nasync def handler(params):\n    return {'backwards': os.environ['TOKEN'][::-1]}\n",
});
await admin.ok('PUT', '/v1/secrets/TOKEN', { value: 'the-recorded-secret', expose: true });
await admin.ok('POST', '/v1/webhooks', { url: 'http://127.0.0.1:1/hook', types: ['draft.created'] });
await useScriptedModel(admin, () => 'Done.');
const run = await admin.ok('POST', '/v1/runs', { prompt: 'Say done.' });
await admin.call('agent_manager', { action: 'create', name: 'researcher' });
await admin.call('create_reminder', { text: 'Renew the lease.', due: '2999-01-01' });
await ada.call('memory', { action: 'store', text: 'The spare key is under the heron.' });
const long = await ada.ok(
  'POST',
  '/v1/calls',
  { tool: 'echo', args: { message: 'é'.repeat(8100) } },
  { 'idempotency-key': 'once' },
);
await admin.ok('PUT', '/v1/policy', { rules: [{ tool: 'calculate', when: 'user == "ada"', effect: 'ask' }] });
const held = await ada.call('calculate', { expression: '6 * 7' }, { waitMs: 0 });

const note = { path: '/v1/files/notes/plan.txt', text: 'Ship on Friday.' };
await ada.ok('PUT', note.path, note.text);
const volumes = (await volumesLabelled(await stack.engineLabel())).map(({ Name, Labels }) => ({
  Name,
  Labels,
}));
await stack.workers.pop()!.stop();
await stack.addWorker({ SKILLYARD_SANDBOX: 'bubblewrap' });
await ada.ok('PUT', note.path, note.text);

const lists = [
  'keys',
  'skills',
  'skills/notes/versions',
  'secrets',
  'policy/versions',
  'webhooks',
  'model',
  'agents',
  'schedules',
  'calls',
  'events',
  `runs/${run.id}`,
];
const replies: Record<string, unknown> = {};
for (const path of [...lists.map((list) => `/v1/${list}`), long.artifacts[0].url])
  replies[path] = await admin.get(path);
const auditExport = (await admin.send('GET', '/v1/audit/export')).bytes.toString();

const home = stack.env.SKILLYARD_HOME!;
const homeFiles = readdirSync(home, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile() && entry.name === 'plan.txt')
  .map(({ parentPath, name }) => join(parentPath, name))
  .map((path) => [relative(home, path), readFileSync(path, 'utf8')]);
const keyOnly = ({ key }: Api) => key;
const recording = {
  keys,
  admin: keyOnly(admin),
  ada: keyOnly(ada),
  revoked: keyOnly(revoked),
  held: held.id,
  long: long.id,
  note,
  volumes,
  homeFiles,
  replies,
};
await stack.stop();
const dump = execFileSync(
  'pg_dump',
  [
    '--data-only',
    '--column-inserts',
    '--exclude-table=migrations',
    '--exclude-table=workers',
    stack.env.SKILLYARD_DATABASE_URL!,
  ],
  { encoding: 'utf8' },
);
// Meta-commands are psql's, and a newer server's settings are unknown to an older one.
writeFileSync(
  join(folder, 'data.sql'),
  dump.replace(/^(--|\\|SET |SELECT pg_catalog.set_config).*\n/gm, '').replace(/\n{3,}/g, '\n\n'),
);
writeFileSync(join(folder, 'audit.jsonl'), auditExport);
writeFileSync(
  join(folder, 'recording.json'),
  `${JSON.stringify(recording, null, 2).replaceAll(stack.url, 'http://gateway.test')}\n`,
);
await stores.stop();
process.exit();
