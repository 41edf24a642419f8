import { Option, type Command } from 'commander';
import type { Skillyard } from '#shared/sdk';
import type { InstallResult, SkillSwitches } from '#shared/contracts';
import { connect, connectAsOperator } from '../connect.js';
import { note, show, table } from '../output.js';
import { checkSkill, packSkill } from '../skills/bundles.js';
import { listSkills } from '../skills/listing.js';
import { describeList, describeSkill, installEffectLines, missingSecretLines } from '../skills/reports.js';
import { scaffold, TEMPLATES } from '../skills/scaffold.js';
import { addSwitchOptions } from '../skills/switches.js';

interface Scope {
  shared?: boolean;
}

const connectToScope = ({ shared }: Scope): Skillyard => (shared ? connectAsOperator() : connect());

async function install(client: Skillyard, path: string, switches: SkillSwitches): Promise<InstallResult> {
  return client.installSkill(await packSkill(path), {
    ...switches,
    onSlow: () => note('Still installing its dependencies...'),
  });
}

function addAuthoring(skill: Command): void {
  skill
    .command('new <folder>')
    .description('start a skill from a working example; it is named after its folder')
    .addOption(new Option('--format <format>').choices(Object.keys(TEMPLATES)).default('fliiq'))
    .action(async (folder: string, { format }: { format: keyof typeof TEMPLATES }) => {
      const files = await scaffold(format, folder);
      const build = format === 'wasm' ? `(cd ${folder} && npm install && npm run build), then ` : '';
      show({ folder, files }, `Wrote ${files.join(', ')}.\nNext: ${build}skillyard skill add ${folder}`);
    });
  skill
    .command('generate <capability>')
    .description("have the tenant's model write and test a skill, as a draft for review")
    .option('--service <name>', 'the service that it should use')
    .action(async (capability: string, { service }: { service?: string }) => {
      const reply = await connect().post('/api/skills/generate', {
        body: { capability, service },
      });
      const { skill_id: name, draft_id: id, evidence } = reply.manifest;
      const outcome = evidence.tests.passed
        ? 'Its tests pass.'
        : `Its tests still fail:\n${evidence.tests.output}`;
      show(
        reply,
        `Drafted ${name}. ${outcome}\nRead it: skillyard drafts show ${id}\nInstall it: skillyard drafts approve ${id}`,
      );
      if (!evidence.tests.passed) process.exitCode = 1;
    });
  skill
    .command('check <path>')
    .description('load a skill and show what it offers, without installing it')
    .action(async (path: string) => {
      const checked = await checkSkill(path);
      show(checked, describeSkill(checked));
    });
  skill
    .command('test <path>')
    .description("run a skill's own tests (test_main.py, or *.test.js) in the sandbox")
    .action(async (path: string) => {
      const report = await connect().post('/v1/skills/test', {
        body: await packSkill(path),
      });
      show(report, report.output);
      if (!report.passed) process.exitCode = 1;
    });
}

function addCatalog(skill: Command): void {
  const command = (usage: string, description: string): Command =>
    skill.command(usage).description(description).option('--shared', 'as the operator, for all tenants');

  addSwitchOptions(command('add <path>', 'install a skill from a folder, a file or an archive')).action(
    async (path: string, { enabled, repeatable, ...scope }: Scope & SkillSwitches) => {
      const client = connectToScope(scope);
      const installed = await install(client, path, { enabled, repeatable });
      const detail = await client.get('/v1/skills/{name}', { params: { name: installed.name } });
      show(
        installed,
        [
          `Installed ${describeSkill(detail)}`,
          ...missingSecretLines([detail]),
          ...installEffectLines(installed),
        ].join('\n'),
      );
    },
  );
  command('list', 'list skills, and what is wrong with any').action(async (scope: Scope) => {
    const list = await listSkills(connectToScope(scope));
    show(list, describeList(list));
  });
  command('show <name>', "show a skill's tools and secrets").action(async (name: string, scope: Scope) => {
    const detail = await connectToScope(scope).get('/v1/skills/{name}', { params: { name } });
    show(detail, [describeSkill(detail), ...missingSecretLines([detail])].join('\n'));
  });
  command('versions <name>', "list a skill's versions, newest first").action(
    async (name: string, scope: Scope) => {
      const { items } = await connectToScope(scope).get('/v1/skills/{name}/versions', { params: { name } });
      const rows = items.map((item) => [
        item.digest.slice(0, 12),
        item.version,
        item.createdAt,
        item.current ? 'current' : '',
      ]);
      show(items, table(['DIGEST', 'VERSION', 'ADDED', ''], rows));
    },
  );
  command(
    'rollback <name> [version]',
    'go back to the version before, or to a named version or digest',
  ).action(async (name: string, to: string | undefined, scope: Scope) => {
    const detail = await connectToScope(scope).post('/v1/skills/{name}/rollback', {
      params: { name },
      body: { to },
    });
    show(detail, `${detail.name} is now at ${detail.version} (${detail.digest.slice(0, 12)}).`);
  });
  for (const [verb, enabled] of [
    ['enable', true],
    ['disable', false],
  ] as const) {
    command(`${verb} <name>`, `${verb} a skill`).action(async (name: string, scope: Scope) => {
      show(
        await connectToScope(scope).patch('/v1/skills/{name}', { params: { name }, body: { enabled } }),
        `${name} is ${verb}d.`,
      );
    });
  }
  command('repeatable <name>', "let a skill's calls start again when their worker is lost")
    .option('--off', 'take that back')
    .action(async (name: string, { off, ...scope }: Scope & { off?: boolean }) => {
      const detail = await connectToScope(scope).patch('/v1/skills/{name}', {
        params: { name },
        body: { repeatable: !off },
      });
      show(detail, `${name} is ${off ? 'not ' : ''}repeatable.`);
    });
  skill
    .command('schedules <name>')
    .description("run a shared skill's crons for this tenant, with this key's rights")
    .option('--off', 'stop them')
    .action(async (name: string, { off }: { off?: boolean }) => {
      const detail = await connect().patch('/v1/skills/{name}', {
        params: { name },
        body: { schedules: !off },
      });
      const crons =
        detail.crons.map(({ id, schedule }) => `${id} (${schedule})`).join(', ') || 'it has none yet';
      show(detail, `The crons of ${name} are ${off ? 'off' : 'on'}: ${crons}.`);
    });
  command('remove <name>', 'remove a skill').action(async (name: string, scope: Scope) => {
    await connectToScope(scope).delete('/v1/skills/{name}', { params: { name } });
    show({ removed: name }, `Removed ${name}.`);
  });
  command('reload', 'scan the watched folders now').action(async (scope: Scope) => {
    const client = connectToScope(scope);
    await client.post('/api/skills/reload');
    const list = await listSkills(client);
    show(list, describeList(list));
  });
}

export function skillCommand(program: Command): void {
  const skill = program.command('skill').description('write, install and manage skills');
  addAuthoring(skill);
  addCatalog(skill);
}
