import type { Skillyard } from '#shared/sdk';
import type { SkillList } from '#shared/contracts';

/** Fetches all pages of the list. */
export async function listSkills(client: Skillyard, cursor?: string): Promise<SkillList> {
  const page = await client.get('/v1/skills', { query: { cursor } });
  if (page.nextCursor === null) return page;
  const rest = await listSkills(client, page.nextCursor);
  return { ...rest, items: [...page.items, ...rest.items] };
}
