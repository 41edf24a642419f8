import { Injectable } from '@nestjs/common';
import { Runtimes, type RunningCall, type Runtime, type ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import { runPaced } from '#platform/process';
import {
  resolveStepArguments,
  type JsonObject,
  type SequenceBinding,
  type SequenceStep,
} from '#shared/contracts';
import { ChildResults } from './child-results.js';
import { RunEngine, type DoneStep } from './engine.js';
import { planSchema, type Plan } from './steps.js';

/** The last step's data is the sequence's own. */
function isDataUsed(steps: SequenceStep[], index: number): boolean {
  const sources = steps.flatMap(({ args }) => Object.values(args));
  return (
    index === steps.length - 1 ||
    sources.some(
      (source) => 'step' in source && source.step === index && (source.path[0] ?? 'data') === 'data',
    )
  );
}

/** Undefined once every step has succeeded. */
function planNext(
  { tool, args }: RunningCall,
  done: DoneStep<Plan>[],
  maxBytes: number,
): Plan | ToolResult | undefined {
  const { steps } = tool.binding as SequenceBinding;
  const outcomes = done.flatMap((step) => step.outcomes);
  const last = outcomes.at(-1);
  if (last && last.status !== 'succeeded') {
    const message = `Step ${done.length} (${steps[done.length - 1]?.tool ?? ''}) ended ${last.status}: ${last.text}`;
    return { output: message, error: { code: 'step_failed', message } };
  }
  const step = steps[done.length];
  if (!step) return undefined;
  const dropsData = !isDataUsed(steps, done.length);
  return {
    calls: [{ tool: step.tool, args: resolveStepArguments(step, args, outcomes, maxBytes), dropsData }],
  };
}

/** Runs sequences and FERAL flows: each step is an ordinary call with the caller's rights. */
@Injectable()
export class SequenceRuntime implements Runtime {
  constructor(
    private readonly config: Config,
    private readonly engine: RunEngine,
    private readonly childResults: ChildResults,
    runtimes: Runtimes,
  ) {
    runtimes.register('sequence', this);
  }

  async run(call: RunningCall): Promise<ToolResult> {
    const principal = await this.engine.loadPrincipal(call);
    return this.engine.advance(call, principal, planSchema, async (done) => {
      const next = await runPaced(call.tenant.id, () => planNext(call, done, this.config.maxBodyBytes));
      const last = done.at(-1)?.outcomes[0];
      return next ?? (last ? this.childResults.adopt(principal, last) : { output: '' });
    });
  }

  preview({ tool, args }: RunningCall): JsonObject {
    return { args, steps: (tool.binding as SequenceBinding).steps };
  }
}
