import type { RunningCall, ToolResult } from '#calls';
import { commandToSet } from '#contracts';
import type { Output, Sandbox, WebAccess, WorkspaceVisit } from '#sandbox';
import { secretMissing } from '#vault';

/** One call's time in a sandbox. */
export class SandboxSession {
  sandbox!: Sandbox;
  /** Set when the workspace is mounted. */
  workspace?: WorkspaceVisit;
  private readonly unset: string[] = [];

  constructor(
    private readonly call: RunningCall,
    /** What has been printed. It is already being streamed to the caller. */
    readonly output: Output,
    private readonly web: WebAccess,
  ) {}

  /**
   * What to give code for each secret, by name: a placeholder, or the value if it is exposed. Ask in
   * every call: a placeholder stays the same in its sandbox, but works only in a call that asked for it.
   * A missing secret fails the call, unless `optional`; then it is left out, and named if the call fails.
   */
  async secrets(names: readonly string[], { optional = false } = {}): Promise<Record<string, string>> {
    const values: [string, string][] = [];
    for (const name of names) {
      const secret = await this.call.secret(name);
      if (secret) values.push([name, this.web.secrets.add(this.sandbox, secret)]);
      else if (optional) this.unset.push(name);
      else throw secretMissing(name);
    }
    return Object.fromEntries(values);
  }

  /** Adds what the code cannot know or may have swallowed: why requests were refused, and how to fix a secret. */
  explain(result: ToolResult): ToolResult {
    const refusals = [...this.web.refusals.values()];
    const cause =
      refusals.find(({ code }) => code === 'secret_not_bound') ?? this.unset.map(secretMissing)[0];
    const notes = refusals.map(({ message }) => message);
    if (result.error) {
      notes.push(...this.unset.map((name) => secretMissing(name).message));
      for (const secret of this.web.secrets.leftInBodies) {
        notes.push(
          `The secret ${secret.name} is not swapped in request bodies. If it should be: ${commandToSet({ ...secret, inBody: true })}`,
        );
      }
    }
    const unsaid = notes.filter((note) => !result.output.includes(note));
    return {
      ...result,
      output: [result.output, ...unsaid.map((note) => `[${note}]`)].join('\n'),
      error:
        result.error && cause
          ? { code: cause.code, message: `${cause.message}\n${result.error.message}` }
          : result.error,
    };
  }
}
