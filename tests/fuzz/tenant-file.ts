import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { stringify } from 'yaml';
import { Source, TenantFileError } from '#shared/tenant-file';
import { cuts, damaged, jsonFrom, soup, split, type Target } from './inputs.js';

const VALUE = 'planted0value0of0the0variable';
const variable = { env: 'TOKEN' };

const sections = fc.constantFrom<object>(
  { policy: { rules: [{ tool: 'crm__*', effect: 'ask', approval: { from: ['key:lead'] } }] } },
  {
    skills: [
      { path: 'skills/notes' },
      { name: 'units', marketplace: '1.0.0' },
      { files: { 'SKILL.md': 'Text' } },
    ],
  },
  { connectors: [{ name: 'crm', mcp: { url: 'https://a.test/mcp' }, headers: { 'x-key': variable } }] },
  { connectors: [{ name: 'local', mcp: { command: 'npx', args: [variable], env: { KEY: variable } } }] },
  {
    keys: [{ name: 'lead', role: 'reviewer' }],
    secrets: [{ name: 'crm', value: variable, hosts: ['a.test'] }],
  },
  { webhooks: [{ url: 'https://a.test/hook', format: 'slack', secret: variable }] },
  { model: { provider: 'anthropic', model: 'a-model', apiKey: variable } },
);
const part = fc.oneof(
  fc.constant(variable),
  jsonFrom(['env', 'TOKEN', 'name', 'path', 'url', 'mcp', 'files', 'agent']),
);
const syntax = soup(
  [...'{}[]"\':,-?#|>\n\r\t \u00a0\ufeff', '&a ', '*a ', '<<: ', '!!set ', '!!binary ', '\n---\n', '.inf'],
  4,
);
const text = damaged(sections, part).map((value) => stringify(value));
const brokenText = fc
  .tuple(text, cuts, syntax)
  .map(([whole, positions, glue]) => split(Buffer.from(whole), positions).join(glue));

/** Any file is read, or refused with the lines at fault and without a variable's value. */
export const tenantFile: Target<string> = {
  input: fc.oneof(text, brokenText),
  check(given) {
    try {
      new Source('tenant.yaml', given, { TOKEN: VALUE });
    } catch (error) {
      if (!(error instanceof TenantFileError)) throw error;
      assert(
        error.issues.length > 0 && error.issues.every(({ line }) => line >= 1),
        `No line in: ${error.message}`,
      );
      assert(!error.message.includes(VALUE), "The message holds a variable's value.");
    }
  },
};
