import type { Skill, SkillSource } from '@modelcontextprotocol/server/ext/skills';
import { isUtf8 } from 'node:buffer';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Calls, ToolDirectory } from '#execution/calls';
import { SkillStore, type CatalogTool, type SkillVersion } from '#execution/catalog';
import {
  KIB,
  measureChars,
  measureMemory,
  MIB,
  DEFAULT_WAIT_MS,
  Problem,
  type InstructionsBinding,
} from '#shared/contracts';
import { renderResult } from '#shared/dialects';
import { TenantLimiter, runPaced } from '#platform/process';
import { log } from '#platform/telemetry';
import type { McpCaller } from './caller.js';
import { fitsAsText, readInTurn } from './inline-files.js';
import { MAX_LIST_BYTES, parseListCursor } from './list-pages.js';

const ENTRY = 'SKILL.md';

/** The tool that reads an instruction skill. */
type Reader = CatalogTool & { source: SkillVersion; binding: InstructionsBinding };

const MAX_FRONTMATTER_BYTES = 32 * KIB;

const skillUri = ({ source }: Reader): string => `skill://${source.skill.name}/`;

/** Instruction skills, for the Skills extension. */
@Injectable()
export class McpSkills {
  private readonly entries = new LRUCache<string, { entry?: Skill }>({
    maxSize: 64 * MIB,
    sizeCalculation: (known) => KIB + measureMemory(known),
  });
  /** Making an entry loads all of the skill's files. */
  private readonly loads = new TenantLimiter({
    what: 'listings of skills',
    perTenant: 1,
    maxWaiting: 10_000,
  });

  constructor(
    private readonly toolDirectory: ToolDirectory,
    private readonly store: SkillStore,
    private readonly calls: Calls,
  ) {}

  sourceFor(caller: McpCaller): SkillSource {
    const readers = async (): Promise<Reader[]> =>
      (await this.toolDirectory.tools(caller.principal)).filter(
        (tool): tool is Reader => tool.binding.runtime === 'instructions',
      );
    const readerAt = async (uri: string): Promise<Reader | undefined> =>
      (await readers()).find((reader) => uri.startsWith(skillUri(reader)));
    return {
      list: async ({ cursor }) => this.list(caller, await readers(), cursor),
      get: async (uri) => {
        const reader = await readerAt(uri);
        return reader && uri === skillUri(reader) + ENTRY ? this.loadEntry(caller, reader) : undefined;
      },
      read: async (uri) => {
        const reader = await readerAt(uri);
        return reader && this.read(caller, reader, decodeURIComponent(uri.slice(skillUri(reader).length)));
      },
    };
  }

  /** Reading is a call, so policy and the record apply. The bytes come from the store, to match their digest. */
  private async read(
    caller: McpCaller,
    { name, source, binding }: Reader,
    wanted: string,
  ): Promise<{ text: string } | { bytes: Uint8Array } | undefined> {
    const { principal, user, session } = caller;
    const path = wanted === ENTRY ? binding.entry : wanted;
    if (!(await this.store.paths(source, principal.tenantId)).includes(path)) return undefined;
    const call = await this.calls.submit(
      principal,
      { tool: name, args: wanted === ENTRY ? {} : { path }, user, session },
      DEFAULT_WAIT_MS,
    );
    if (call.status !== 'succeeded') throw new Problem('forbidden', renderResult(call).text);
    const { tenantId } = principal;
    return readInTurn(caller, async () => {
      const bytes = await this.store.file(source, path, tenantId);
      if (!bytes) return undefined;
      const text = await runPaced(tenantId, () =>
        isUtf8(bytes) ? Buffer.from(bytes).toString() : undefined,
      );
      return text !== undefined && (await fitsAsText(tenantId, text)) ? { text } : { bytes };
    });
  }

  /** The extension takes only skills that keep to the Agent Skills specification. The others remain tools. */
  private async loadEntry({ principal }: McpCaller, reader: Reader): Promise<Skill | undefined> {
    const key = reader.source.owner + reader.source.digest;
    const load = async (): Promise<{ entry?: Skill }> => {
      const known = this.entries.get(key) ?? { entry: await this.buildEntry(principal.tenantId, reader) };
      this.entries.set(key, known);
      return known;
    };
    return (this.entries.get(key) ?? (await this.loads.run(principal.tenantId, load))).entry;
  }

  private async list(
    caller: McpCaller,
    readers: Reader[],
    cursor?: string,
  ): Promise<{ skills: Skill[]; nextCursor?: string }> {
    const skills = [];
    let chars = 0;
    for (const [index, reader] of readers.entries().drop(parseListCursor(cursor))) {
      if (chars > MAX_LIST_BYTES) return { skills, nextCursor: String(index) };
      const skill = await this.loadEntry(caller, reader);
      if (skill) skills.push(skill);
      chars += measureChars(skill);
    }
    return { skills };
  }

  private async buildEntry(tenantId: string, { source, binding }: Reader): Promise<Skill | undefined> {
    const { skillEntry } = await import('@modelcontextprotocol/server/ext/skills');
    const files = [...(await this.store.files(source, tenantId))].map(
      ([path, content]) => [path === binding.entry ? ENTRY : path, content] as const,
    );
    // The SDK parses the frontmatter in one step.
    const start = Buffer.from(
      files.find(([path]) => path === ENTRY)?.[1].subarray(0, MAX_FRONTMATTER_BYTES) ?? [],
    );
    if (!start.includes('\n---')) return undefined;
    return skillEntry(source.skill.name, Object.fromEntries(files)).catch((err: unknown) => {
      log.debug({ err }, 'skill not served through the Skills extension');
      return undefined;
    });
  }
}
