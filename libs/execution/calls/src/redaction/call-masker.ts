import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import {
  decisionSchema,
  opaqueObject,
  opaqueValue,
  parseStored,
  toStorableText,
  storedResult,
  type Artifact,
} from '#shared/contracts';
import { runPaced } from '#platform/process';
import { OutputLog } from '#platform/redis';
import type { StoredBlob } from '#platform/storage';
import { log } from '#platform/telemetry';
import { Redactors } from '#security/policy';
import { joinValues, type FoundValues, type Redactor } from '#security/vault';
import type { CallKey } from '../store/call-row.js';
import {
  CONTENT_COLUMNS,
  RedactionStore,
  type ContentColumns,
  type DueCall,
} from '../store/redaction-store.js';
import { ArtifactMasker } from './artifact-masker.js';

const savedValuesSchema = z.array(z.string()).nullable();

const parseColumn = (json: string | null): unknown => (json === null ? null : parseStored(opaqueValue, json));
const toColumn = (value: unknown): string | null => (value === null ? null : JSON.stringify(value));

/** What a tree of calls is masked by. */
interface MaskingContext {
  tenantId: string;
  redactor: Redactor;
  values: FoundValues;
}

function describeArtifact(artifact: Artifact, files: StoredBlob[]): Artifact {
  const file = files.find(({ id }) => id === artifact.id);
  return file?.redacted ? { ...artifact, size: file.size, redacted: true } : artifact;
}

async function maskColumns(
  { tenantId, redactor, values }: MaskingContext,
  row: ContentColumns,
  files: StoredBlob[],
): Promise<ContentColumns> {
  const decision = parseStored(decisionSchema, row.decision);
  const record = await runPaced(tenantId, () => ({
    args: parseStored(opaqueObject, row.args),
    result: row.result === null ? null : parseStored(storedResult, row.result),
    risk: parseColumn(row.risk),
    approvals: parseColumn(row.approvals),
    // The rest of a decision is the policy's own words, such as who must approve.
    reason: decision.reason,
    review: row.decisionReason,
  }));
  const { args, result, risk, approvals, reason, review } = await redactor.mask(record, values);
  return runPaced(tenantId, () => ({
    args: JSON.stringify(args),
    result: toColumn(
      result && {
        ...result,
        artifacts: result.artifacts.map((artifact) => describeArtifact(artifact, files)),
      },
    ),
    risk: toColumn(risk),
    approvals: toColumn(approvals),
    decision: JSON.stringify({ ...decision, reason }),
    decisionReason: review && toStorableText(review),
  }));
}

/** Masks all that an ended call and its descendants have stored. Stopped at any point, it can be run again. */
@Injectable()
export class CallMasker {
  constructor(
    private readonly store: RedactionStore,
    private readonly redactors: Redactors,
    private readonly artifacts: ArtifactMasker,
    private readonly outputLog: OutputLog,
  ) {}

  /** The topmost call comes last, so that the tree stays due until all of it is masked. */
  async maskTree(top: DueCall, signal: AbortSignal): Promise<void> {
    const { tenantId } = top;
    const redactor = await this.redactors.load(tenantId, top.redactVersion);
    const calls = [...(top.hasChildren ? await this.store.listDescendants(top) : []), top];
    const values = redactor.hasPaths ? await this.gatherValues(redactor, top, calls) : [];
    for (const call of calls) {
      if (signal.aborted) return;
      await this.maskCall({ tenantId, redactor, values }, call);
    }
  }

  private async gatherValues(redactor: Redactor, top: DueCall, calls: CallKey[]): Promise<FoundValues> {
    if (top.savedValues !== null) return parseStored(savedValuesSchema, top.savedValues);
    let values: FoundValues = [];
    for (const call of calls) values = joinValues(values, await this.findValues(redactor, call));
    if (values?.length !== 0) await this.store.saveValues(top, JSON.stringify(values));
    return values;
  }

  private async findValues(redactor: Redactor, call: CallKey): Promise<FoundValues> {
    const content = await this.store.readContent(call);
    if (!content) return [];
    let values = await redactor.findValues(() => ({
      args: parseStored(opaqueObject, content.args),
      data: content.result && parseStored(storedResult, content.result).data,
    }));
    for (const file of content.files)
      values = joinValues(values, await this.artifacts.findValues(call.tenantId, redactor, file));
    return values;
  }

  private async maskCall(masking: MaskingContext, call: CallKey): Promise<void> {
    const { tenantId, redactor, values } = masking;
    const content = await this.store.readContent(call);
    if (!content) return;
    // Redis being away must not leave Postgres unmasked. `RedactionJob` tries the log again in each round.
    await this.outputLog
      .remove(call.id)
      .catch((err: unknown) => log.warn({ err, callId: call.id }, 'streamed output not removed'));
    const files: StoredBlob[] = [];
    for (const file of content.files) files.push(await this.artifacts.mask(tenantId, redactor, file, values));
    const hasMaskedSteps = content.hasSteps && (await this.maskSteps(masking, call));
    const masked = await maskColumns(masking, content, files);
    const isMasked = hasMaskedSteps || CONTENT_COLUMNS.some((name) => masked[name] !== content[name]);
    await this.store.finish(call, isMasked ? masked : undefined);
  }

  /** Returns whether any step was changed. */
  private async maskSteps({ tenantId, redactor, values }: MaskingContext, call: CallKey): Promise<boolean> {
    let isChanged = false;
    for await (const step of this.store.readSteps(call)) {
      const record = await runPaced(tenantId, () => ({
        plan: parseColumn(step.plan),
        outcomes: parseColumn(step.outcomes),
      }));
      const masked = await redactor.mask(record, values);
      const { plan, outcomes } = await runPaced(tenantId, () => ({
        plan: JSON.stringify(masked.plan),
        outcomes: toColumn(masked.outcomes),
      }));
      if (plan === step.plan && outcomes === step.outcomes) continue;
      await this.store.rewriteStep(call, { position: step.position, plan, outcomes });
      isChanged = true;
    }
    return isChanged;
  }
}
