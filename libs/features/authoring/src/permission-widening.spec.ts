import 'reflect-metadata';
import { expect, test } from '@jest/globals';
import { loadSkill } from '#shared/formats';
import { describeWidening } from './permission-widening.js';
import { findReviewReasons, findWideningIds } from './widening-jobs.js';

const load = (files: Record<string, unknown>) =>
  loadSkill(
    new Map(
      Object.entries(files).map(([path, file]) => [
        path,
        Buffer.from(typeof file === 'string' ? file : JSON.stringify(file)),
      ]),
    ),
  );
const endpoint = { id: 'wipe', url: 'https://a.example/', safety_tier: 'deny' };
const cron = { id: 'nightly', schedule: '0 3 * * *', endpoint_id: 'wipe' };
const feral = (change = {}) =>
  load({
    'manifest.json': {
      skill_id: 's',
      description: 'd',
      endpoints: [endpoint],
      max_calls_per_hour: 5,
      crons: [cron],
      ...change,
    },
  });

test.each([
  [{ max_calls_per_hour: 4, crons: [] }, []],
  [{ endpoints: [{ ...endpoint, safety_tier: 'safe' }] }, ['wipe can be called']],
  [{ endpoints: [endpoint, { id: 'copy', url: endpoint.url }] }, ['copy can be called']],
  [{ max_calls_per_hour: 6 }, ['6 calls an hour']],
  [{ max_calls_per_hour: 0 }, ['unlimited calls']],
  [{ crons: [{ ...cron, schedule: '* * * * *' }] }, ['nightly on a schedule']],
  [{ crons: [cron, { ...cron, id: 'again' }] }, ['again on a schedule']],
])('a manifest changed to %j widens %j', (change, causes) => {
  expect(describeWidening(feral(), feral(change), [])).toEqual(
    causes.map((cause) => expect.stringContaining(cause)),
  );
});

test.each([
  [{ 'requirements.txt': 'tabulate==1', 'package.json': { dependencies: { '@a/b': '^1' } } }, []],
  [{ 'go.py': 'get("https://b.example/")' }, ['reaches b.example']],
  [{ 'requirements.txt': 'x @ git+https://b.example/x' }, ['from git+https://b.example/x']],
  [
    { 'requirements.txt': '-r more.txt', 'more.txt': '-r more.txt\n-i https://b.example' },
    ['from https://b.example'],
  ],
  [{ 'package.json': { dependencies: { x: 'owner/x' } } }, ['from owner/x']],
  [{ '.npmrc': 'registry=https://b.example' }, ['from https://b.example']],
])('an Agent Skill given %j widens %j', (change, causes) => {
  const files = { 'SKILL.md': '# Go', 'go.py': '' };
  expect(describeWidening(load(files), load({ ...files, ...change }), [])).toEqual(
    causes.map((cause) => expect.stringContaining(cause)),
  );
});

test('a TCP address needs review in a new skill too, and only once', () => {
  const skill = load({ 'SKILL.md': '# Go', 'go.py': '', 'connector.json': { tcp: ['db.example:5432'] } });
  expect(describeWidening(undefined, skill, [])).toEqual(['It opens db.example:5432 over TCP.']);
  expect(describeWidening(skill, skill, [], skill.skill.tcp)).toEqual([]);
});

test('P6: a secret that becomes an OAuth client, or one at another provider, is a widening', () => {
  const oauth = (authorize_url: string) =>
    feral({ auth: { type: 'oauth2', token_url: 'https://a.example/token', authorize_url } });
  const [bearer, first] = [feral({ auth: { type: 'bearer' } }), oauth('https://b.example/')];
  const causes = (before: typeof first, after: typeof first) =>
    describeWidening(before, after, before.skill.secrets);

  expect(causes(bearer, first)).toEqual([expect.stringContaining('secret s at https://b.example/')]);
  expect(causes(first, oauth('https://c.example/'))).toHaveLength(1);
  expect(causes(first, first)).toEqual([]);
});

test('P5: versions are compared on a thread, through any number of includes', async () => {
  const folder = `${'d'.repeat(99)}/`.repeat(9);
  const version = (source: string) =>
    load({
      'SKILL.md': '---\nname: a\ndescription: b\n---\nhi',
      'scripts/a.py': 'print(1)',
      'requirements.txt': `-r ${folder}a.txt`,
      [`${folder}a.txt`]: `${'-rx\n'.repeat(100_000)}-r b.txt`,
      [`${folder}b.txt`]: `-i ${source}`,
    });
  const [before, after] = [version('https://a.example'), version('https://b.example')];
  expect(await findWideningIds('t', before, after)).toEqual(['packages:https://b.example']);
  expect(await findReviewReasons('t', before, after, false)).toEqual([
    'It installs packages from https://b.example.',
  ]);
});
