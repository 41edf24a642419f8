import type { Command } from 'commander';
import type { CreatedTenant, IssuedKey, Tenant } from '#contracts';
import { connectAsOperator } from '../connect.js';
import { readJson } from '../io.js';
import { note, show, table } from '../output.js';

async function pathOf(slug: string): Promise<string> {
  const tenant = (await connectAsOperator().all<Tenant>('/v1/tenants')).find(
    (item) => item.slug === slug || item.id === slug,
  );
  if (!tenant) throw new Error(`There is no tenant "${slug}".`);
  return `/v1/tenants/${tenant.id}`;
}

export function tenantCommand(program: Command): void {
  const tenant = program.command('tenant').description('manage tenants, with the operator key');
  tenant
    .command('create <slug>')
    .description('create a tenant and print its admin key')
    .action(async (slug: string) => {
      const created = await connectAsOperator().request<CreatedTenant>('POST', '/v1/tenants', {
        body: { slug },
      });
      note(`Created the tenant ${slug}. Its admin key is not shown again.`);
      show(created, created.adminKey);
    });
  tenant
    .command('list')
    .description('list the tenants')
    .action(async () => {
      const items = await connectAsOperator().all<Tenant>('/v1/tenants');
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
    .description('set limits, privateHosts, tiers or toolTiers from a JSON file, or stdin for "-"')
    .action(async (slug: string, file: string) => {
      const updated = await connectAsOperator().request('PATCH', await pathOf(slug), {
        body: await readJson(file),
      });
      show(updated, JSON.stringify(updated, null, 2));
    });
  tenant
    .command('key <slug>')
    .description('issue a new admin key for a tenant')
    .action(async (slug: string) => {
      const issued = await connectAsOperator().request<IssuedKey>('POST', `${await pathOf(slug)}/keys`);
      show(issued, issued.key);
    });
  tenant
    .command('delete <slug>')
    .description('delete a tenant with its secrets, workspaces and data; its audit chain is kept')
    .requiredOption('--yes', 'confirm that this cannot be undone')
    .action(async (slug: string) => {
      await connectAsOperator().request('DELETE', await pathOf(slug));
      show({ slug }, `Deleted ${slug}.`);
    });
}
