import pLimit from 'p-limit';
import type { SkillVersion } from '#execution/catalog';
import { errorMessage, Problem, toStorableText, type Bundle } from '#shared/contracts';
import { findSkills, isFolder, listSkillFiles, readSkillAt, type BundleLimits } from '#shared/formats';
import { log } from '#platform/telemetry';

const LOADS_AT_ONCE = 3;
const RETRY_MS = { first: 5000, longest: 300_000 };

/** The state of a path: a stored version, an error, or neither while loading. */
export interface ScannedPath {
  path: string;
  version?: { name: string; digest: string };
  error?: string;
}

interface Entry {
  finding: ScannedPath;
  stamp: string;
  loaded: Promise<void>;
  /** Loads of these files so far. */
  tries: number;
  retryAt?: number;
}

/** Keeps the skills of some folders loaded, and reloads a skill only when its files change. */
export class FolderScan {
  private entries = new Map<string, Entry>();
  private readonly limit = pLimit(LOADS_AT_ONCE);

  constructor(
    private readonly folders: readonly string[],
    private readonly limits: BundleLimits,
    private readonly prepare: (bundle: Bundle) => Promise<SkillVersion>,
  ) {}

  /** In order of precedence. */
  get findings(): ScannedPath[] {
    return [...this.entries.values()].map(({ finding }) => finding);
  }

  /** Starts loading whatever has changed, and with `retry` whatever is broken too. */
  async scan(retry = false): Promise<void> {
    const entries = new Map<string, Entry>();
    for (const folder of this.folders) {
      for (const path of (await isFolder(folder)) ? await findSkills(folder) : []) {
        if (entries.has(path)) continue;
        const stamp = await listSkillFiles(path, this.limits).then(JSON.stringify, errorMessage);
        const known = this.entries.get(path);
        const isDue = known?.finding.error && (retry || Date.now() > (known.retryAt ?? Infinity));
        if (known?.stamp !== stamp) entries.set(path, this.load(path, stamp, 1));
        else entries.set(path, isDue ? this.load(path, stamp, known.tries + 1) : known);
      }
    }
    this.entries = entries;
  }

  async settled(): Promise<void> {
    await Promise.all([...this.entries.values()].map(({ loaded }) => loaded));
  }

  private load(path: string, stamp: string, tries: number): Entry {
    const finding: ScannedPath = { path };
    const loaded = this.limit(async () => {
      let bundle: Bundle | undefined;
      try {
        bundle = await readSkillAt(path, this.limits);
        const { skill, digest } = await this.prepare(bundle);
        finding.version = { name: skill.name, digest };
        log.info({ path, ...finding.version }, 'skill loaded');
      } catch (error) {
        finding.error = toStorableText(errorMessage(error));
        // A missing worker, store or package index is not the skill's fault.
        const isOurFault = bundle && !(error instanceof Problem && error.status < 500);
        if (isOurFault) entry.retryAt = Date.now() + Math.min(RETRY_MS.first * tries, RETRY_MS.longest);
        log[isOurFault ? 'debug' : 'warn']({ path, reason: finding.error }, 'skill not loaded');
      }
    });
    const entry: Entry = { finding, stamp, loaded, tries };
    return entry;
  }
}
