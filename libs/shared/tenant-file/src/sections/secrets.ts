import {
  MODEL_KEY_SECRET,
  type DeclaredSecret,
  type NewAppliedItem,
  type SecretInfo,
} from '#shared/contracts';
import type { ExportContext } from '../export-context.js';
import { describeFields, toSet, type PlanContext, type Step } from '../plan-context.js';
import type { Wanted, Written } from '../schema.js';
import { toFingerprint } from '../variables.js';

interface SecretKey {
  name: string;
  user?: string | null;
}

const toItem = ({ name, user }: SecretKey): NewAppliedItem & { kind: 'secret' } => ({
  kind: 'secret',
  name,
  user: user ?? undefined,
});
const toLabel = ({ name, user }: SecretKey): string => (user ? `${name} of ${user}` : name);

/** `declared` are the secrets of the file's skills, which are installed after the secrets that they may need. */
export async function planSecrets(
  planning: PlanContext,
  entries: Wanted<'secrets'>,
  declared: DeclaredSecret[],
): Promise<{ steps: Step[]; removals: Step[] }> {
  const { client } = planning;
  const stored = new Map((await client.list('/v1/secrets')).map((secret) => [toLabel(secret), secret]));
  const seen = new Set<string>();
  const steps: Step[] = [];
  for (const [index, { name, ...entry }] of entries.entries()) {
    const [item, path] = [toItem({ name, ...entry }), ['secrets', index]];
    const label = toLabel(item);
    if (seen.has(label)) planning.refuse(path, `${label} is given twice`);
    seen.add(label);

    const current = stored.get(label);
    const declarations = declared.filter((secret) => secret.name === name);
    const defaultHosts = declarations.length > 0 ? declarations.flatMap(({ hosts }) => hosts) : undefined;
    const hosts = entry.hosts ?? current?.hosts ?? defaultHosts;
    const settings = { hosts: hosts && toSet(hosts), inBody: entry.inBody, expose: entry.expose };
    const body = { ...entry, hosts: hosts && [...new Set(hosts)] };
    const put = (): Promise<SecretInfo> => client.put('/v1/secrets/{name}', { params: { name }, body });
    const step = { kind: 'secret', name: label, path } as const;
    planning.warningChecks.push({
      ...step,
      run: () => client.post('/v1/secrets/check', { body: { name, hosts: body.hosts } }),
    });
    if (!current) {
      const details = describeFields(undefined, {
        hosts,
        inBody: entry.inBody || null,
        expose: entry.expose || null,
      });
      steps.push({ ...step, action: 'create', details, run: () => planning.create(item, put) });
      continue;
    }
    const details = describeFields({ ...current, hosts: toSet(current.hosts) }, settings);
    if (!(await planning.matches(item, entry.value))) details.unshift('its value changes');
    if (details.length > 0) steps.push({ ...step, action: 'update', details, run: put });
  }
  const removals = [...stored]
    .filter(([label, secret]) => !seen.has(label) && planning.isApplied(toItem(secret)))
    .map(([label, { name, user }]): Step => ({
      action: 'remove',
      kind: 'secret',
      name: label,
      details: [],
      run: () =>
        client.delete('/v1/secrets/{name}', { params: { name }, query: { user: user ?? undefined } }),
    }));
  return { steps, removals };
}

export function exportSecrets({ variables }: ExportContext, secrets: SecretInfo[]): Written<'secrets'> {
  return secrets
    .filter(({ name }) => name !== MODEL_KEY_SECRET)
    .map(({ name, user, hosts, inBody, expose }) => ({
      name,
      user: user ?? undefined,
      // With a prefix, a secret such as `path` or `user` cannot take the shell's variable for its value.
      value: variables.add('SECRET', name, user, user && toFingerprint(user)),
      hosts,
      inBody: inBody || undefined,
      expose: expose || undefined,
    }));
}
