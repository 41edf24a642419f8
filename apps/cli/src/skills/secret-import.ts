import { createInterface } from 'node:readline';
import type { Skillyard } from '#shared/sdk';
import type { NewSecret, SecretInfo } from '#shared/contracts';
import { readText } from '../io.js';
import { note, table } from '../output.js';
import { parseEnvFile, type EnvVariable } from './env-file.js';
import { listSkills } from './listing.js';
import { isLive } from './reports.js';
import { storeSecret } from './secret-store.js';

export interface ImportOptions {
  user?: string;
  yes?: boolean;
}

async function confirm(question: string): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  for await (const line of lines) {
    lines.close();
    return /^y(es)?$/i.test(line.trim());
  }
  return false;
}

async function readVariables(path: string): Promise<EnvVariable[]> {
  const text = await readText(path);
  if (text.includes('\0')) throw new Error(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return parseEnvFile(text);
}

/** Stores the variables of a .env file that a skill declares. An existing secret keeps its settings. */
export async function importSecrets(
  client: Skillyard,
  path: string,
  { user, yes }: ImportOptions,
): Promise<SecretInfo[]> {
  const variables = await readVariables(path);
  const { items } = await listSkills(client);
  const declared = Map.groupBy(
    items.filter(isLive).flatMap(({ secrets }) => secrets),
    ({ name }) => name,
  );
  const existing = (await client.list('/v1/secrets')).filter((secret) => secret.user === (user ?? null));

  const plan = new Map<string, NewSecret & { hosts: string[] }>();
  for (const { name: variable, value, ambiguity } of variables) {
    const name = variable.replace(/^FERAL_KEY_/, '');
    const declarations = declared.get(name);
    if (declarations && ambiguity)
      throw new Error(
        `Nothing was stored. The value of ${variable} is ambiguous: ${ambiguity}. Put it in quotes of a kind that it does not hold.`,
      );
    if (!value || !declarations) {
      note(
        `Skipping ${name}: ${value ? 'no installed skill declares it' : 'it is empty, or only a # comment'}.`,
      );
      continue;
    }
    const {
      hosts = [],
      inBody = false,
      expose = false,
    } = existing.find((secret) => secret.name === name) ?? {};
    const written = [...new Set(declarations.flatMap((declaration) => declaration.hosts))];
    plan.set(name, { value, user, inBody, expose, hosts: hosts.length > 0 ? hosts : written });
  }
  if (plan.size === 0)
    throw new Error(`Nothing in ${path} is a secret of an installed skill. Add the skills first.`);

  note(
    table(
      ['SECRET', 'MAY BE SENT TO'],
      [...plan].map(([name, { hosts }]) => [name, hosts.join(', ') || 'no host']),
    ),
  );
  if (!yes && !(await confirm('Store these?')))
    throw new Error('Nothing was stored. Answer y, or give --yes.');
  const stored: SecretInfo[] = [];
  for (const [name, body] of plan) stored.push(await storeSecret(client, name, body));
  return stored;
}
