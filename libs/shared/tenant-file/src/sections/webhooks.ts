import { hash, randomBytes } from 'node:crypto';
import {
  checkWebhookTypes,
  MAX_WEBHOOKS,
  type NewAppliedItem,
  type WebhookInfo,
  type WebhookPatch,
} from '#shared/contracts';
import { findCredentials } from '#shared/formats';
import type { ExportContext } from '../export-context.js';
import { describeFields, pairEntriesWithItems, toSet, type PlanContext, type Step } from '../plan-context.js';
import type { Wanted, Written } from '../schema.js';
import { toFingerprint, VariableNames } from '../variables.js';

type Entry = Wanted<'webhooks'>[number];

/** The rest of a webhook's address is often a credential. */
const findHost = ({ url }: { url: string }): string => new URL(url).host;

const toItem = ({ url, id }: { url: string; id?: string }): NewAppliedItem => ({
  kind: 'webhook',
  name: hash('sha256', url),
  id,
});

function describeSettings(
  current: WebhookInfo | undefined,
  { types, format, headers = {} }: Entry,
): string[] {
  return describeFields(
    current && { types: toSet(current.types), format: current.format, headers: toSet(current.headerNames) },
    { types: toSet(types), format, headers: toSet(Object.keys(headers)) },
  );
}

function createWebhook(planning: PlanContext, entry: Entry, variable: string): Step {
  // Slack checks no signature, so nobody needs that secret.
  const issuesValue = !entry.secret && entry.format !== 'slack';
  return {
    action: 'create',
    kind: 'webhook',
    name: findHost(entry),
    details: describeSettings(undefined, entry),
    ...(issuesValue && { issuesValue }),
    async run(save) {
      // The secret is made here and saved first, so that no webhook exists whose secret is lost.
      const secret = entry.secret ?? `whsec_${randomBytes(32).toString('base64')}`;
      if (issuesValue)
        await save({ variable, value: secret, description: `The signing secret for ${findHost(entry)}` });
      const created = await planning.create(toItem(entry), () =>
        planning.client.post('/v1/webhooks', { body: { ...entry, secret } }),
      );
      await planning.record(toItem(created));
    },
  };
}

async function updateWebhook(
  planning: PlanContext,
  entry: Entry,
  current: WebhookInfo,
): Promise<Step | undefined> {
  const [{ id }, { types, format, headers = {}, secret }] = [current, entry];
  const details = describeSettings(current, entry);
  const hasSameNames = !details.some((line) => line.startsWith('headers:'));
  if (hasSameNames && !(await planning.matches({ kind: 'webhook-headers', id }, headers)))
    details.push("a header's value changes");
  if (secret && !(await planning.matches({ kind: 'webhook-secret', id }, secret)))
    details.push('its signing secret changes');
  // The same start again would resend the feed at every apply.
  const fromSeq = entry.fromSeq === current.fromSeq ? undefined : entry.fromSeq;
  if (fromSeq) details.push(`its audit feed moves to entry ${fromSeq}`);
  if (details.length === 0) return undefined;
  const body: WebhookPatch = { types, format, headers, secret, fromSeq };
  const run = async (): Promise<void> => {
    await planning.client.patch('/v1/webhooks/{id}', { params: { id }, body });
  };
  return { action: 'update', kind: 'webhook', name: findHost(entry), details, run };
}

export async function planWebhooks(
  planning: PlanContext,
  entries: Entry[] = [],
): Promise<{ steps: Step[]; removals: Step[] }> {
  const { client } = planning;
  const isApplied = (webhook: WebhookInfo): boolean =>
    planning.isApplied(toItem(webhook)) || planning.isUnfinished(toItem(webhook), webhook);
  const stored = (await client.list('/v1/webhooks')).sort(
    (a, b) => Number(isApplied(b)) - Number(isApplied(a)),
  );
  const { pairs, unpaired } = pairEntriesWithItems(entries, stored, [
    (entry, webhook) => entry.url === webhook.url && describeSettings(webhook, entry).length === 0,
    (entry, webhook) => entry.url === webhook.url,
  ]);
  if (entries.length + unpaired.length > MAX_WEBHOOKS)
    planning.refuse(
      ['webhooks'],
      `a tenant may have ${MAX_WEBHOOKS}, with the ${unpaired.length} that are not in the file`,
    );

  const steps: Step[] = [];
  const variables = new VariableNames();
  for (const [index, entry] of entries.entries()) {
    const current = pairs[index];
    const { env } = variables.add('WEBHOOK', toFingerprint(entry.url), 'SECRET');
    const step = current
      ? await updateWebhook(planning, entry, current)
      : createWebhook(planning, entry, env);
    if (step) steps.push({ ...step, path: ['webhooks', index] });
    planning.warnings.push(
      ...checkWebhookTypes(entry.types).map((text) => `webhook ${findHost(entry)}: ${text}`),
    );
    if (current?.disabledAt)
      planning.warnings.push(
        `The webhook to ${findHost(entry)} answered 410 Gone. To resume, run "skillyard webhook remove ${current.id}" and apply again.`,
      );
  }
  const removals = unpaired.filter(isApplied).map((webhook): Step => ({
    action: 'remove',
    kind: 'webhook',
    name: findHost(webhook),
    details: [],
    run: () => client.delete('/v1/webhooks/{id}', { params: { id: webhook.id } }),
  }));
  return { steps, removals };
}

/** Chat services put a token in the path, as a long part that is no plain word. */
export function mayHoldCredential(url: string): boolean {
  const { username, search, pathname } = new URL(url);
  const hasToken = pathname.split('/').some((part) => part.length >= 16 && /[A-Z\d]/.test(part));
  return Boolean(username || search) || hasToken || findCredentials({ url } as object).length > 0;
}

export async function exportWebhooks({ client, variables }: ExportContext): Promise<Written<'webhooks'>> {
  return (await client.list('/v1/webhooks')).map(({ url, types, format, headerNames }) => {
    const stem = `WEBHOOK_${toFingerprint(url)}`;
    const headers = headerNames.map((name) => [name, variables.add(stem, name)] as const);
    return {
      url: format === 'slack' || mayHoldCredential(url) ? variables.add(stem, 'URL') : url,
      types: types.length > 0 ? types : undefined,
      format: format === 'standard' ? undefined : format,
      headers: headers.length > 0 ? Object.fromEntries(headers) : undefined,
    };
  });
}
