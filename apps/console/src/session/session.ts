import type { Identity } from '#shared/contracts';
import { api, hasStatus, IDENTITY, queryClient } from '../api/client';
import { withQuery } from '../ui/links';

let linkToken = new URLSearchParams(location.hash.slice(1)).get('link');
if (linkToken) history.replaceState(null, '', location.pathname + location.search);
// A link pasted into a tab that already shows the console changes only the fragment.
addEventListener('hashchange', () => location.hash.startsWith('#link=') && location.reload());

// All tabs share the session's cookie, so the others must look again at who they are.
const tabs = new BroadcastChannel('session');
tabs.addEventListener('message', () => void queryClient.invalidateQueries({ queryKey: IDENTITY }));
const tellOtherTabs = (): void => tabs.postMessage('changed');

let tenantBeforeLink: string | undefined;

/** Anyone can send a link to their own tenant, where a secret typed by mistake would be theirs. */
export const hasLinkChangedTenant = ({ tenant }: Identity): boolean =>
  tenantBeforeLink !== undefined && tenantBeforeLink !== tenant.id;

/** Returns who is signed in. A sign-in link that opened the page is redeemed first. */
export async function readIdentity(): Promise<Identity | null> {
  const token = linkToken;
  linkToken = null;
  if (token) {
    tenantBeforeLink = (await readSession().catch(() => null))?.tenant.id;
    await api.post('/v1/session/redeem', { body: { token } }).then(tellOtherTabs);
  }
  return readSession();
}

async function readSession(): Promise<Identity | null> {
  try {
    return await api.get('/v1/me');
  } catch (error) {
    if (hasStatus(error, 401)) return null;
    throw error;
  }
}

// Signing in or out loads the page afresh, so that nothing read with one key is shown to the next.

export async function signIn(key: string): Promise<void> {
  if (!/^[!-~]+$/.test(key)) throw new Error('A key is one word, with no spaces or accents.');
  await api.post('/v1/session', { headers: { authorization: `Bearer ${key}` } });
  tellOtherTabs();
  location.reload();
}

/** Leaves for the tenant's provider, which leads back to this page. */
export async function signInAtProvider(tenant?: string): Promise<void> {
  const { url } = await api.get('/v1/session/options', { query: { tenant } });
  if (!url) throw new Error('There is no tenant of that name with single sign-on.');
  if (tenant) localStorage.setItem('tenant', tenant);
  location.assign(withQuery(url, { next: location.pathname + location.search }));
}

export const recallTenant = (): string | undefined => localStorage.getItem('tenant') ?? undefined;

export async function signOut(next = '/console'): Promise<void> {
  await api.delete('/v1/session');
  tellOtherTabs();
  location.assign(next);
}
