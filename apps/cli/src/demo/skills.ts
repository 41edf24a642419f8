import { readFile } from 'node:fs/promises';
import type { Skillyard } from '#shared/sdk';
import { shippedPath } from '#platform/config';
import { packSkill } from '../skills/bundles.js';

const CALENDAR = {
  skill_id: 'team_calendar',
  description: 'Lists the events of a shared calendar.',
  brand: { name: 'Calendar', primary_color: '#0b7285' },
  categories: ['productivity'],
  auth: {
    type: 'oauth2',
    authorize_url: 'https://calendar.example/authorize',
    token_url: 'https://calendar.example/token',
    scopes: ['events.read'],
  },
  endpoints: [
    { id: 'events', method: 'GET', url: 'https://calendar.example/events', description: 'Lists events.' },
  ],
};

async function installManifest(admin: Skillyard, manifest: object): Promise<void> {
  await admin.post('/v1/skills', {
    body: { files: { 'manifest.json': JSON.stringify(manifest, null, 2) } },
  });
}

export async function installHttpSkills(admin: Skillyard): Promise<void> {
  const github = JSON.parse(
    await readFile(shippedPath('examples/skills/github_issues/manifest.json'), 'utf8'),
  ) as object;
  await installManifest(admin, github);
  await installManifest(admin, { ...github, version: '1.1.0', max_calls_per_hour: 200 });
  await installManifest(admin, CALENDAR);
  await admin.put('/v1/secrets/{name}', {
    params: { name: 'billing_token' },
    body: { value: crypto.randomUUID(), hosts: ['billing.example'] },
  });
}

/** These examples have no dependencies to fetch. */
export async function installCodeSkills(admin: Skillyard): Promise<void> {
  for (const name of ['release-notes', 'todo_list', 'unit_converter', 'csv_summary']) {
    await admin.post('/v1/skills', {
      body: await packSkill(shippedPath('examples/skills', name)),
    });
  }
}
