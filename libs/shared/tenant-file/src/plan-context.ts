import { digestJson } from '#shared/audit-chain';
import {
  errorMessage,
  type AppliedItem,
  type Comparison,
  type FieldIssue,
  type Identity,
  type NewAppliedItem,
  type WarningList,
} from '#shared/contracts';
import type { BundleLimits } from '#shared/formats';
import { SkillyardError, type Skillyard } from '#shared/sdk';
import type { Issue, Path } from './reading.js';

export interface Change {
  action: 'create' | 'update' | 'remove';
  kind: NewAppliedItem['kind'] | 'connector' | 'policy';
  name: string;
  details: string[];
}

/** A new key's value, or a new signing secret. */
export interface IssuedValue {
  variable: string;
  value: string;
  description: string;
}

export type SaveValue = (issued: IssuedValue) => Promise<void>;

export interface Step extends Change {
  /** The entry that it comes from. */
  path?: Path;
  /** It calls `save`. */
  issuesValue?: true;
  /** The reply's `warnings`, if it has any, are shown, unless the entry has a `WarningCheck`. */
  run: (save: SaveValue) => Promise<unknown>;
}

/** Fetches an entry's warnings, which depend on the tools that the tenant has at that moment. */
export interface WarningCheck extends Pick<Change, 'kind' | 'name'> {
  run: () => Promise<WarningList>;
}

export interface PlanOptions {
  prune: boolean;
  /** What the file's paths are relative to. */
  folder: string;
  limits: BundleLimits;
}

type Subject = Comparison extends infer Each ? (Each extends unknown ? Omit<Each, 'digest'> : never) : never;

/** How long after its announcement a key or webhook may have been made, and how far gateways' clocks may differ. */
const CREATION_MS = 60_000;
const CLOCK_SKEW_MS = 1000;

/** The gateway said no, as opposed to a request whose outcome is unknown. */
const isRefusal = (error: unknown): boolean =>
  error instanceof SkillyardError &&
  error.status > 0 &&
  !['unreachable', 'unavailable', 'internal'].includes(error.code);

/** What the sections share while a plan is made. */
export class PlanContext {
  readonly issues: Issue[] = [];
  readonly warnings: string[] = [];
  readonly warningChecks: WarningCheck[] = [];

  constructor(
    readonly client: Skillyard,
    readonly options: PlanOptions,
    readonly me: Identity,
    private readonly applied: AppliedItem[],
  ) {}

  refuse(path: Path, message: string): void {
    this.issues.push({ path, message });
  }

  /** Notes a failure as a fault of the entry, so that the other entries are still checked. */
  async check<Result>(path: Path, work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof SkillyardError && !isRefusal(error)) throw error;
      const fields = error instanceof SkillyardError && path[0] === 'policy' && error.problem?.issues;
      for (const issue of (fields || [{ path: '', message: errorMessage(error) }]) as FieldIssue[]) {
        const steps = issue.path.split('.').filter(Boolean);
        this.refuse(
          [...path, ...steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step))],
          issue.message,
        );
      }
      return undefined;
    }
  }

  async matches(subject: Subject, value: unknown): Promise<boolean> {
    const body = { ...subject, digest: digestJson(value) };
    return (await this.client.post('/v1/applied/compare', { body })).matches;
  }

  isApplied({ kind, name, user, id }: NewAppliedItem): boolean {
    return this.applied.some(
      (item) => item.kind === kind && item.name === name && item.user === user && item.id === id,
    );
  }

  /** Whether an apply announced this key or webhook, and was interrupted before it recorded the id. */
  isUnfinished(item: NewAppliedItem, made: { createdAt: string; createdBy?: string | null }): boolean {
    return (
      !this.isApplied(item) &&
      this.applied.some(({ kind, name, id, createdAt, createdBy }) => {
        const delay = Date.parse(made.createdAt) - Date.parse(createdAt);
        const isItsMaker = made.createdBy === undefined || made.createdBy === createdBy;
        const isInTime = delay > -CLOCK_SKEW_MS && delay < CREATION_MS;
        return kind === item.kind && name === item.name && !id && isItsMaker && isInTime;
      })
    );
  }

  record(item: NewAppliedItem): Promise<void> {
    return this.client.post('/v1/applied', { body: item });
  }

  forget(item: NewAppliedItem): Promise<void> {
    return this.client.post('/v1/applied/forget', { body: item });
  }

  /** The record comes first, so that an interruption cannot leave an item that `--prune` does not know. */
  async create<Made>(item: NewAppliedItem, make: () => Promise<Made>): Promise<Made> {
    await this.record(item);
    try {
      return await make();
    } catch (error) {
      if (isRefusal(error)) await this.forget(item);
      throw error;
    }
  }
}

const show = (value: unknown): string =>
  value === undefined || value === null ? 'none' : JSON.stringify(value);

/** The names whose values differ. Null and undefined are the same. */
export function listChangedFields(before: object, after: object): string[] {
  const [old, wanted] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...wanted.keys(), ...old.keys()])].filter(
    (name) => digestJson(old.get(name)) !== digestJson(wanted.get(name)),
  );
}

/** A line for each field of `after` that differs. Only for fields that can hold no credential. */
export function describeFields<Fields extends object>(
  before: Partial<Fields> | undefined,
  after: Fields,
): string[] {
  return listChangedFields(before ?? {}, after)
    .filter((name) => name in after)
    .map((name) => {
      const field = name as keyof Fields;
      return `${name}: ${before ? `${show(before[field])} -> ` : ''}${show(after[field])}`;
    });
}

/** For lists whose order means nothing. */
export const toSet = (items: string[]): string[] => [...new Set(items)].sort();

/** Gives each entry at most one item, by the first test that any item passes. Names of keys and webhooks may repeat. */
export function pairEntriesWithItems<Entry, Item>(
  entries: Entry[],
  items: Item[],
  tests: ((entry: Entry, item: Item) => boolean)[],
): { pairs: (Item | undefined)[]; unpaired: Item[] } {
  const pairs: (Item | undefined)[] = entries.map(() => undefined);
  const unpaired = new Set(items);
  for (const fits of tests) {
    for (const [index, entry] of entries.entries()) {
      const item = (pairs[index] ??= unpaired.values().find((candidate) => fits(entry, candidate)));
      if (item) unpaired.delete(item);
    }
  }
  return { pairs, unpaired: [...unpaired] };
}
