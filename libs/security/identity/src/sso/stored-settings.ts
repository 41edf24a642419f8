import { parseStored, ssoSettingsSchema, type SsoSettings } from '#shared/contracts';
import { lockTenant, type Transaction } from '#platform/database';

export async function readSettings(tx: Transaction): Promise<SsoSettings | undefined> {
  const row = await tx.ssoProvider.findFirst();
  return row ? parseStored(ssoSettingsSchema, row.settings) : undefined;
}

/** People's rights follow from the settings, so whoever writes either takes this lock first. */
export async function lockSettings(tx: Transaction): Promise<SsoSettings | undefined> {
  await lockTenant(tx);
  return readSettings(tx);
}
