import { Injectable } from '@nestjs/common';
import { Calls, loadWholeResult, ResultsForModels, type ToolResult } from '#execution/calls';
import { Blobs } from '#platform/storage';
import type { Principal } from '#shared/contracts';
import type { Outcome } from './steps.js';

/** For a run whose result is that of one of its calls. */
@Injectable()
export class ChildResults {
  constructor(
    private readonly calls: Calls,
    private readonly blobs: Blobs,
    private readonly results: ResultsForModels,
  ) {}

  /** An outcome's text has only the start of a long result, and has the note in it. Such a child is read again. */
  async adopt(principal: Principal, outcome: Outcome): Promise<ToolResult> {
    const { id, data } = outcome;
    const error = outcome.error ?? undefined;
    if (!(outcome.truncated || outcome.hasNote) || id === null) return { output: outcome.text, data, error };
    const { tenantId } = principal;
    const { note, ...child } = await this.calls.get(principal, id);
    const { output, dataJson, truncated, loaded, tooLarge } = await loadWholeResult(
      this.blobs,
      tenantId,
      child,
    );
    const artifacts = child.artifacts.filter((file) => !loaded.includes(file));
    const { text } = await this.results.render(tenantId, { ...child, output, truncated, artifacts });
    return {
      output: text,
      data,
      dataJson,
      note,
      truncated,
      isOutputComplete: !child.incomplete && !tooLarge,
      error,
    };
  }
}
