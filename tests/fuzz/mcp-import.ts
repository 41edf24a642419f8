import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { planImport } from '../../libs/shared/formats/src/mcp/import/plan.js';
import { damaged, jsonFrom, soup, split, cuts, unlessRefused, type Target } from './inputs.js';

const CREDENTIAL = 'planted0value0of0the0input';
const WORDS = [
  'npx',
  'uvx',
  'cmd',
  '/c',
  'env',
  'A=1',
  '-y',
  '-p',
  '--',
  '--from',
  '--header',
  'mcp-remote',
  'pkg',
];
const text = soup(
  [...WORDS, ...' "\'@=:/\\?&#%[].', 'https://', 'a.test', '${', '}', ':-', 'token', 'Bearer '],
  6,
);
const key = '${input:key}';

const entry = fc.constantFrom<object>(
  { command: 'npx', args: ['-y', '@scope/pkg@1.2.3', '--token', key], env: { API_KEY: key, MODE: 'a' } },
  {
    command: 'uvx',
    args: ['--from', 'pkg==1', 'tool', 'postgres://me:word@db.test/a'],
    skillyard: { hosts: { A: ['a.test'] } },
  },
  {
    command: 'cmd',
    args: ['/c', 'npx', 'mcp-remote', 'https://a.test/mcp', '--header', `Authorization: Bearer ${key}`],
  },
  { url: `https://me:word@a.test/mcp?key=${key}`, headers: { Authorization: `Bearer ${key}` } },
);
const part = fc.oneof(text, jsonFrom([...WORDS, 'command', 'args', 'url', 'headers', 'hosts', 'servers']));
const file = damaged(
  fc.tuple(text, entry).map(([name, server]) => ({ mcpServers: { [name]: server } })),
  part,
);
const brokenText = fc
  .tuple(file, cuts, soup([...'{}[]",:\n', '//', '/*', '\ufeff'], 2))
  .map(([value, positions, glue]) =>
    split(Buffer.from(JSON.stringify(value)), positions.slice(0, 1)).join(glue),
  );

/** Any file is refused or gives a plan, in which each server has files or a reason, and no file a credential. */
export const mcpImport: Target<string> = {
  input: fc.oneof(
    file.map((value) => JSON.stringify(value)),
    brokenText,
  ),
  check(config) {
    const plan = unlessRefused(() => planImport({ config, variables: { key: CREDENTIAL } }));
    for (const { error, files } of plan?.items ?? []) {
      assert.equal(error === undefined, 'connector.json' in files);
      assert(!JSON.stringify(files).includes(CREDENTIAL), 'A file holds the credential.');
    }
  },
};
