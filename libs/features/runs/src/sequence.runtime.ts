import { Injectable } from '@nestjs/common';
import { Runtimes, type RunningCall, type Runtime, type ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import { mapPaced, runPaced } from '#platform/process';
import {
  mapValues,
  type StepResult,
  resolveStepArguments,
  type JsonObject,
  type SequenceBinding,
  type SequenceStep,
} from '#shared/contracts';
import { ChildResults } from './child-results.js';
import { RunEngine, type StepReader } from './engine.js';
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

/** Reads one earlier step at a time, since together they may parse to a gigabyte. */
async function resolveArguments(
  { tenant, args: input }: RunningCall,
  step: SequenceStep,
  done: StepReader<Plan>[],
  maxBytes: number,
): Promise<JsonObject> {
  const byStep = Map.groupBy(Object.entries(step.args), ([, source]) =>
    'step' in source ? source.step : undefined,
  );
  let values: JsonObject = {};
  await mapPaced(tenant.id, [...byStep], ([index, sources]) => {
    const earlier: StepResult[] = [];
    const outcome = index === undefined ? undefined : done[index]?.().outcomes[0];
    if (index !== undefined && outcome) earlier[index] = outcome;
    // With the values so far, so that the limit is for all of them.
    const args = { ...mapValues(values, (value) => ({ value })), ...Object.fromEntries(sources) };
    values = resolveStepArguments({ ...step, args }, input, earlier, maxBytes);
  });
  const names = Object.keys(step.args).filter((name) => Object.hasOwn(values, name));
  return Object.fromEntries(names.map((name) => [name, values[name]]));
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
      const { steps } = call.tool.binding as SequenceBinding;
      const last = await runPaced(call.tenant.id, () => done.at(-1)?.().outcomes[0]);
      if (last && last.status !== 'succeeded') {
        const message = `Step ${done.length} (${steps[done.length - 1]?.tool ?? ''}) ended ${last.status}: ${last.text}`;
        return { output: message, error: { code: 'step_failed', message } };
      }
      const step = steps[done.length];
      if (!step) return last ? this.childResults.adopt(principal, last) : { output: '' };
      const args = await resolveArguments(call, step, done, this.config.maxBodyBytes);
      return { calls: [{ tool: step.tool, args, dropsData: !isDataUsed(steps, done.length) }] };
    });
  }

  preview({ tool, args }: RunningCall): JsonObject {
    return { args, steps: (tool.binding as SequenceBinding).steps };
  }
}
