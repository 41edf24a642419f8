import { Injectable } from '@nestjs/common';
import { v7 as uuid } from 'uuid';
import type { z } from 'zod';
import { recordAudit } from '#security/audit';
import {
  actorName,
  agentSchema,
  idSchema,
  notFound,
  parseStored,
  Problem,
  toStorableText,
  type AgentInfo,
  type NewAgent,
  type Page,
  type Principal,
} from '#shared/contracts';
import {
  pageReads,
  Database,
  isUniqueViolation,
  Prisma,
  readInBatches,
  type Agent,
  type ApiKey,
} from '#platform/database';
import { mapPaced } from '#platform/process';
import { coversRights, findKeyEndTime, deriveKey, Keys, revokeWithDescendants } from '#security/identity';

const MAX_AGENTS = 1000;
const MAX_PAGE_AGENTS = 2 * MAX_AGENTS;
/** Room for `MAX_AGENTS` profiles of plain text at their longest. */
const MAX_PAGE_CHARS = 25_000_000;

const profileSchema = agentSchema.pick({ description: true, instructions: true, maxTier: true, tools: true });
type Profile = z.infer<typeof profileSchema>;

type AgentRow = Agent & { key: ApiKey };

const whereUser = (user?: string | null): Prisma.AgentWhereInput => ({
  user: user === undefined ? Prisma.skip : (user ?? ''),
});

function toAgentInfo({ id, name, status, user, keyId, key, profile, createdAt }: AgentRow): AgentInfo {
  return {
    id,
    name,
    ...parseStored(profileSchema, profile),
    status: status as AgentInfo['status'],
    user: user || null,
    keyId,
    createdAt: createdAt.toISOString(),
    endedAt: findKeyEndTime(key)?.toISOString() ?? null,
  };
}

/** Named sub-agents. Each acts under a key of its own, which is never stronger than its creator's and ends with it. */
@Injectable()
export class Agents {
  constructor(
    private readonly database: Database,
    private readonly keys: Keys,
  ) {}

  /** Creating an agent with the same id again has no effect. */
  async create(
    creator: Principal,
    { name, user, description, instructions, maxTier, tools }: NewAgent,
    id = uuid(),
  ): Promise<AgentInfo> {
    const { tenantId } = creator;
    const actor = actorName(creator);
    const rights = { name: `agent ${name}`, role: 'agent', maxTier, tools, user } as const;
    try {
      return await this.database.inTenant(tenantId, async (tx) => {
        const existing = await tx.agent.findFirst({ where: { id }, include: { key: true } });
        if (existing) return toAgentInfo(existing);
        // The key's secret is discarded, so that no outside caller can act as the agent.
        const key = await deriveKey(tx, creator, { ...rights, parentId: creator.keyId });
        // Counted under the lock that `deriveKey` took.
        if ((await tx.agent.count({ where: { status: { not: 'archived' } } })) >= MAX_AGENTS) {
          throw new Problem('conflict', `A tenant may have ${MAX_AGENTS} agents. Archive some first.`);
        }
        const profile: Profile = { description, instructions, maxTier: key.maxTier, tools: key.tools };
        await recordAudit(tx, {
          tenantId,
          actor,
          action: 'agent.created',
          details: { id, name, keyId: key.id },
        });
        return toAgentInfo(
          await tx.agent.create({
            data: {
              tenantId,
              id,
              keyId: key.id,
              user: key.user ?? '',
              name,
              status: 'active',
              profile: JSON.stringify(profile),
            },
            include: { key: true },
          }),
        );
      });
    } catch (error) {
      throw isUniqueViolation(error)
        ? new Problem('conflict', `There is already an agent named "${name}".`)
        : error;
    }
  }

  /** One user's agents (null: those for no user), or with `user` undefined everyone's. Newest first. */
  page(tenantId: string, user?: string | null, cursor?: string): Promise<Page<AgentInfo>> {
    return pageReads.run(tenantId, () => this.readPage(tenantId, user, cursor));
  }

  private async readPage(tenantId: string, user?: string | null, cursor?: string): Promise<Page<AgentInfo>> {
    const read = (last: AgentRow | undefined, take: number): Promise<AgentRow[]> =>
      this.database.inTenant(tenantId, (tx) =>
        tx.agent.findMany({
          where: { ...whereUser(user), id: { lt: last?.id ?? cursor ?? Prisma.skip } },
          include: { key: true },
          orderBy: { id: 'desc' },
          take,
        }),
      );
    const rows: AgentRow[] = [];
    let chars = 0;
    let nextCursor: string | null = null;
    for await (const row of readInBatches(read)) {
      if (rows.length === MAX_PAGE_AGENTS || chars > MAX_PAGE_CHARS) {
        nextCursor = rows.at(-1)?.id ?? null;
        break;
      }
      rows.push(row);
      chars += row.profile.length;
    }
    return { items: await mapPaced(tenantId, rows, toAgentInfo), nextCursor };
  }

  /** The newest agent with that name or id. */
  async find(tenantId: string, user: string | null | undefined, nameOrId: string): Promise<AgentInfo> {
    const byId = idSchema.safeParse(nameOrId).success ? [{ id: nameOrId }] : [];
    const row = await this.database.inTenant(tenantId, (tx) =>
      tx.agent.findFirst({
        where: { ...whereUser(user), OR: [{ name: toStorableText(nameOrId) }, ...byId] },
        include: { key: true },
        orderBy: { id: 'desc' },
      }),
    );
    if (!row) throw notFound(`agent: ${nameOrId}`);
    return toAgentInfo(row);
  }

  /** The agent's rights. A caller may use or change only an agent that can do nothing the caller cannot. */
  async rightsFor(caller: Principal, agent: AgentInfo): Promise<Principal> {
    const rights = await this.keys.findCurrent(caller.tenantId, agent.keyId);
    if (!rights)
      throw new Problem(
        'conflict',
        `The agent "${agent.name}" was archived, or its creator's key has ended.`,
      );
    if (!coversRights(caller, rights))
      throw new Problem('forbidden', `The agent "${agent.name}" has rights that this key lacks.`);
    // Policy treats an agent as its creator, so another key could borrow the creator's rules through the agent.
    if (caller.role !== 'admin' && rights.root?.keyId !== (caller.root ?? caller).keyId)
      throw new Problem('forbidden', `The agent "${agent.name}" belongs to another key.`);
    return rights;
  }

  /** Archiving is final: it revokes the agent's key, and so those of the agents it made. */
  async setStatus(caller: Principal, agent: AgentInfo, status: AgentInfo['status']): Promise<AgentInfo> {
    const { tenantId } = caller;
    const { id, name, keyId } = agent;
    if (status !== 'archived' || (await this.keys.findCurrent(tenantId, keyId)))
      await this.rightsFor(caller, agent);
    return this.database.inTenant(tenantId, async (tx) => {
      // Keys are locked before agents, as in `create`, so that the two cannot deadlock.
      if (status === 'archived') await revokeWithDescendants(tx, keyId);
      await tx.agent.updateMany({ where: { id }, data: { status } });
      await recordAudit(tx, {
        tenantId,
        actor: actorName(caller),
        action: 'agent.updated',
        details: { id, name, status },
      });
      return toAgentInfo(await tx.agent.findFirstOrThrow({ where: { id }, include: { key: true } }));
    });
  }
}
