import type { Command } from 'commander';
import { ifUnchanged, SkillyardError, unchecked } from '#shared/sdk';
import type { Tenant, WithWarnings } from '#shared/contracts';
import { connectAsOperator } from '../connect.js';
import { readJson } from '../io.js';
import { note, show, table, warn } from '../output.js';

async function find(slug: string): Promise<Tenant> {
  const tenant = (await connectAsOperator().list('/v1/tenants')).find(
    (item) => item.slug === slug || item.id === slug,
  );
  if (!tenant) throw new Error(`There is no tenant "${slug}".`);
  return tenant;
}

/** Starts again if someone else changes the tenant between the read and the write. */
async function openHost(
  id: string,
  host: string,
  added: string[],
  retries = 10,
): Promise<WithWarnings<Tenant>> {
  const client = connectAsOperator();
  const { value: tenant, etag } = await client.getVersioned('/v1/tenants/{id}', { params: { id } });
  const earlier = tenant.privateHosts.filter((opened) => opened.host === host).flatMap(({ tools }) => tools);
  const tools = [...new Set([...earlier, ...added])];
  const privateHosts = [...tenant.privateHosts.filter((opened) => opened.host !== host), { host, tools }];
  try {
    return await client.patch('/v1/tenants/{id}', {
      params: { id },
      body: { privateHosts },
      headers: ifUnchanged(etag),
    });
  } catch (error) {
    if (retries === 0 || !(error instanceof SkillyardError) || error.code !== 'stale_edit') throw error;
    return openHost(id, host, added, retries - 1);
  }
}

export function tenantCommand(program: Command): void {
  const tenant = program.command('tenant').description('manage tenants, with the operator key');
  tenant
    .command('create <slug>')
    .description('create a tenant and print its admin key')
    .action(async (slug: string) => {
      const created = await connectAsOperator().post('/v1/tenants', {
        body: { slug },
      });
      note(`Created the tenant ${slug}. Its admin key is not shown again.`);
      show(created, created.adminKey);
    });
  tenant
    .command('list')
    .description('list the tenants')
    .action(async () => {
      const items = await connectAsOperator().list('/v1/tenants');
      show(
        { items, nextCursor: null },
        table(
          ['SLUG', 'ID', 'CREATED'],
          items.map(({ slug, id, createdAt }) => [slug, id, createdAt]),
        ),
      );
    });
  tenant
    .command('set <slug> <file>')
    .description(
      'set limits, privateHosts, tiers, toolTiers or jwtBindings from a JSON file, or stdin for "-"',
    )
    .action(async (slug: string, file: string) => {
      const { id } = await find(slug);
      const updated = await connectAsOperator().patch('/v1/tenants/{id}', {
        params: { id },
        body: unchecked(await readJson(file)),
      });
      warn(updated);
      show(updated, JSON.stringify({ ...updated, warnings: undefined }, null, 2));
    });
  tenant
    .command('allow <slug> <host> <tools...>')
    .description(
      "open a non-public host, host:port or range to a tenant's named tools (globs), beside those that have it",
    )
    .action(async (slug: string, host: string, added: string[]) => {
      const updated = await openHost((await find(slug)).id, host, added);
      const tools = updated.privateHosts.at(-1)?.tools ?? added;
      warn(updated);
      show(updated, `${tools.join(', ')} of ${slug} may reach ${host}.`);
    });
  tenant
    .command('key <slug>')
    .description('issue a new admin key for a tenant')
    .action(async (slug: string) => {
      const { id } = await find(slug);
      const issued = await connectAsOperator().post('/v1/tenants/{id}/keys', { params: { id } });
      show(issued, issued.key);
    });
  tenant
    .command('delete <slug>')
    .description('delete a tenant with its secrets, workspaces and data; its audit chain is kept')
    .requiredOption('--yes', 'confirm that this cannot be undone')
    .action(async (slug: string) => {
      const { id } = await find(slug);
      await connectAsOperator().delete('/v1/tenants/{id}', { params: { id } });
      show({ slug }, `Deleted ${slug}.`);
    });
}
