import { createHmac } from 'node:crypto';
import { Problem, REDACTED, type JsonObject, type RedactRules } from '#shared/contracts';
import { OverrunError, runInlineFirst, runInThread, runPaced, type JobFor } from '#platform/process';
import type { listFileValues, maskFile } from './files.js';
import { blankRecord, collectValues, listCallValues, maskRecord, type FoundValues } from './records.js';
import { assertPatternsCompile } from './text-masker.js';

const FOLDER = 'dist/libs/security/vault/src/redaction';
const SEARCH_MS = 15_000;

const MASK_RECORD: JobFor<typeof maskRecord> = {
  module: `${FOLDER}/records.js`,
  name: 'maskRecord',
  timeoutMs: SEARCH_MS,
  isJson: true,
};
/** For a record that a caller is waiting on. */
const MASK_RECORD_NOW = { ...MASK_RECORD, timeoutMs: 1000 };
const LIST_CALL_VALUES: JobFor<typeof listCallValues> = {
  module: `${FOLDER}/records.js`,
  name: 'listCallValues',
  timeoutMs: 5000,
  isJson: true,
};
const MASK_FILE: JobFor<typeof maskFile> = {
  module: `${FOLDER}/files.js`,
  name: 'maskFile',
  timeoutMs: SEARCH_MS,
};
const LIST_FILE_VALUES: JobFor<typeof listFileValues> = {
  module: `${FOLDER}/files.js`,
  name: 'listFileValues',
  timeoutMs: SEARCH_MS,
};
const COMPILE: JobFor<typeof assertPatternsCompile> = {
  module: `${FOLDER}/text-masker.js`,
  name: 'assertPatternsCompile',
  timeoutMs: 5000,
};

export function joinValues(first: FoundValues, second: FoundValues): FoundValues {
  return first && second && collectValues([...first, ...second]);
}

function rethrowUnlessTooCostly(error: unknown): void {
  if (!(error instanceof OverrunError || (error instanceof Problem && error.code === 'too_large')))
    throw error;
}

export async function assertRedactCompiles(tenantId: string, { patterns = [] }: RedactRules): Promise<void> {
  try {
    await runInlineFirst(COMPILE, assertPatternsCompile, tenantId, patterns);
  } catch (error) {
    if (!(error instanceof OverrunError)) throw error;
    throw new Problem('invalid_policy', `The patterns are too costly to compile. ${error.message}.`);
  }
}

/** Applies one version of a tenant's `redact`. What is too costly to search is masked whole. */
export class Redactor {
  constructor(
    private readonly tenantId: string,
    private readonly rules: RedactRules,
    private readonly digestKey: Buffer,
  ) {}

  get hasPaths(): boolean {
    return Boolean(this.rules.paths?.length);
  }

  /** A plain digest would let its reader test guesses at a masked value. */
  keyDigest(digest: string): string {
    return createHmac('sha256', this.digestKey).update(digest).digest('hex');
  }

  /** `read` gives a call's `args` and `data`, and is called only if the rules have paths. */
  async findValues(read: () => { args?: unknown; data?: unknown }): Promise<FoundValues> {
    if (!this.hasPaths) return [];
    const { tenantId, rules } = this;
    const input = { ...(await runPaced(tenantId, read)), paths: rules.paths };
    try {
      return await runInlineFirst(LIST_CALL_VALUES, listCallValues, tenantId, input);
    } catch (error) {
      rethrowUnlessTooCostly(error);
      return null;
    }
  }

  /** For the file that holds a call's `data`. */
  async findFileValues(bytes: Uint8Array): Promise<FoundValues> {
    try {
      const input = { bytes, paths: this.rules.paths };
      return await runInThread(LIST_FILE_VALUES, this.tenantId, input);
    } catch (error) {
      rethrowUnlessTooCostly(error);
      return null;
    }
  }

  mask<Shape extends JsonObject>(record: Shape, values: FoundValues): Promise<Shape> {
    return this.runMasking(MASK_RECORD, record, values);
  }

  /** Like `mask`, for a small record that is masked before it is stored. */
  maskBeforeStoring<Shape extends JsonObject>(record: Shape, values: FoundValues = []): Promise<Shape> {
    return this.runMasking(MASK_RECORD_NOW, record, values);
  }

  /** Undefined if nothing is masked. With `isData`, the file holds a call's `data`. */
  async maskFile(bytes: Uint8Array, isData: boolean, values: FoundValues): Promise<Uint8Array | undefined> {
    try {
      if (values)
        return await runInThread(MASK_FILE, this.tenantId, { rules: this.rules, values, bytes, isData });
    } catch (error) {
      rethrowUnlessTooCostly(error);
    }
    return Buffer.from(REDACTED);
  }

  private async runMasking<Shape extends JsonObject>(
    job: JobFor<typeof maskRecord>,
    record: Shape,
    values: FoundValues,
  ): Promise<Shape> {
    const { tenantId, rules } = this;
    try {
      if (values)
        return (await runInlineFirst(job, maskRecord, tenantId, { rules, values, record })) as Shape;
    } catch (error) {
      rethrowUnlessTooCostly(error);
    }
    return (await runPaced(tenantId, () => blankRecord(record))) as Shape;
  }
}
