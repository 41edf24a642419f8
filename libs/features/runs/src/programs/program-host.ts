import { z } from 'zod';
import type { RunningCall } from '#execution/calls';
import { HOST_PROGRAMS_DIR, prepareMessage, wantedCallsSchema } from '#execution/runtimes';
import type { Sandbox } from '#execution/sandbox';
import { withBoundedErrors, MIB, Problem, type JsonObject } from '#shared/contracts';
import { ProgramFailure } from './program-steps.js';

const replySchema = z.object({
  calls: wantedCallsSchema.default([]),
  /** When the program's next timer is due. */
  wakeAt: z.number().optional(),
  /** The first error that a waiting program has not handled so far. */
  unhandled: z.string().optional(),
  /** `unawaited` holds the indexes of the calls that had not ended when the function returned. */
  returned: z
    .object({ resultJson: z.string(), unawaited: z.array(z.int()), pendingTimers: z.int() })
    .optional(),
  failure: z.object({ code: z.enum(['syntax_error', 'program_failed']), message: z.string() }).optional(),
  error: z.never().optional(),
});
export type HostReply = z.infer<typeof replySchema>;

/** The process that runs a program in its sandbox, held to the limits on computing and memory. */
export class ProgramHost {
  computedMs = 0;
  private readonly heapMib: number;

  constructor(
    private readonly call: RunningCall,
    private readonly sandbox: Sandbox,
    private readonly maxComputeMs: number,
  ) {
    // The rest is for Node itself and for buffers.
    this.heapMib = Math.floor(sandbox.limits.memoryBytes / MIB / 2);
  }

  /** Starts the process if need be, outside the time for computing, and drops the last program. */
  async clear(): Promise<void> {
    await this.send({ op: 'clear' });
  }

  /** A replay computes everything again, so the time of one attempt is the program's total. */
  readonly ask = async (request: JsonObject): Promise<HostReply> => {
    const startedAt = performance.now();
    const timer = setTimeout(
      () => {
        const message = `The program was stopped after computing for ${this.maxComputeMs / 1000} s, the most it may.`;
        this.sandbox.abortUse(new ProgramFailure('compute_limit', message));
      },
      Math.max(0, this.maxComputeMs - this.computedMs),
    );
    try {
      const reply = withBoundedErrors(replySchema).safeParse(await this.send(request));
      if (reply.success) return reply.data;
      this.sandbox.mayBeKept = false;
      throw new ProgramFailure('program_failed', 'The program broke the process that runs it.');
    } catch (error) {
      // A program has no way to exit.
      if (!(error instanceof Problem) || error.code !== 'process_exited') throw error;
      throw new ProgramFailure(
        'memory_limit',
        `The program ran out of memory. It may use ${this.heapMib} MiB.`,
      );
    } finally {
      clearTimeout(timer);
      this.computedMs += performance.now() - startedAt;
    }
  };

  private send(request: JsonObject): Promise<unknown> {
    const argv = [
      'node',
      '--no-warnings',
      '--disallow-code-generation-from-strings',
      `--max-old-space-size=${this.heapMib}`,
      `${HOST_PROGRAMS_DIR}/node/program/main.js`,
    ];
    return this.sandbox.requestResident({ argv }, request, (text) =>
      prepareMessage(this.call.tenant.id, text),
    );
  }
}
