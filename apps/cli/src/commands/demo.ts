import type { Command } from 'commander';
import { Skillyard } from '#client';
import { messageOf, type CreatedTenant, type Tenant } from '#contracts';
import { connectAsOperator, gatewayUrl } from '../connect.js';
import { STEPS } from '../demo/steps.js';
import { openConsole } from '../open-console.js';
import { note } from '../output.js';

/** Always a new one, since a tenant called "demo" may hold someone's work. */
async function newTenant(operator: Skillyard): Promise<CreatedTenant> {
  const taken = new Set((await operator.all<Tenant>('/v1/tenants')).map(({ slug }) => slug));
  let slug = 'demo';
  for (let number = 2; taken.has(slug); number++) slug = `demo-${number}`;
  return operator.request('POST', '/v1/tenants', { body: { slug } });
}

export function demoCommand(program: Command): void {
  program
    .command('demo')
    .description('fill a new tenant with real calls, and open its console')
    .option('--no-open', 'only print the link')
    .action(async ({ open }: { open: boolean }) => {
      const { slug, adminKey } = await newTenant(connectAsOperator());
      const admin = new Skillyard({ url: gatewayUrl(), key: adminKey });
      note(`Made the tenant ${slug}. Its admin key is ${adminKey}`);
      for (const [title, step] of STEPS) {
        note(`${title}...`);
        // Some steps need a sandbox, and the rest are worth seeing without one.
        await step(admin).catch((error: unknown) => note(`  Skipped: ${messageOf(error)}`));
      }
      await openConsole(admin, open);
    });
}
