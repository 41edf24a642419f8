import type { RunningCall, ToolResult } from '#execution/calls';
import { formatSetCommand, Problem, type DeclaredSecret } from '#shared/contracts';
import { isNonSecretVariableName } from '#shared/formats';
import {
  WORKSPACE,
  type FileList,
  type MeteredWorkspace,
  type Output,
  type Sandbox,
  type NetworkAccess,
} from '#execution/sandbox';
import { secretMissing } from '#security/vault';
import { attachFiles } from './attach-files.js';

/** An error's text can be megabytes long, and only its start is kept. */
const SEARCHED_ERROR_CHARS = 10_000;

type Failure = NonNullable<ToolResult['error']>;

function describeMissingSecret(name: string): Failure {
  const { code, message } = secretMissing(name);
  return {
    code,
    message: isNonSecretVariableName(name)
      ? `${message} (with --expose, if it is a setting such as a URL)`
      : message,
  };
}

/** A call's sandbox, output and secret placeholders. */
export class SandboxCallContext {
  sandbox!: Sandbox;
  /** Set when the workspace is mounted. */
  workspace?: MeteredWorkspace;
  private readonly unset: string[] = [];

  constructor(
    private readonly call: RunningCall,
    /** The printed output, which is already being streamed to the caller. */
    readonly output: Output,
    private readonly network: NetworkAccess,
  ) {}

  /**
   * What to give code for each secret, by name: a placeholder, or the value if it is exposed. Ask in
   * every call: a placeholder stays the same in its sandbox, but works only in a call that asked for it.
   * A missing secret fails the call, unless it is optional; then it is left out, and named if the call fails.
   */
  async secrets(declared: readonly DeclaredSecret[]): Promise<Record<string, string>> {
    const values: [string, string][] = [];
    for (const { name, optional, hasDefault } of declared) {
      const secret = await this.call.secret(name);
      if (secret) values.push([name, this.network.secrets.add(this.sandbox, secret)]);
      else if (!optional) throw secretMissing(name);
      else if (!hasDefault) this.unset.push(name);
    }
    return Object.fromEntries(values);
  }

  /** The variables for the secrets that policy grants to this call's command. */
  grantedSecrets(): Promise<Record<string, string>> {
    const { secrets = [] } = this.call.decision;
    return this.secrets(secrets.map((name) => ({ name, hosts: [], optional: true })));
  }

  /** A `Problem` or a stop as a failed result that keeps what was printed. Any other error is thrown on. */
  toFailure(error: unknown): ToolResult {
    if (!(error instanceof Problem) && !this.call.signal.aborted) throw error;
    const { code = 'tool_error', message } = error as Partial<Problem> & Error;
    const { text } = this.output;
    // The limit may fall inside a secret, whose start would then not be masked.
    const printed = code === 'output_limit' ? this.call.scrubber.dropOpenEnd(text) : text;
    return {
      output: printed ? `${printed}\n[${message}]` : message,
      error: { code, message },
      truncated: Boolean(printed),
    };
  }

  attachWritten(result: ToolResult, files: FileList): Promise<ToolResult> {
    return attachFiles(this.call, this.sandbox.folder(WORKSPACE), files, result);
  }

  /** Adds what the code cannot know or may have swallowed: why requests were refused, and how to fix a secret. */
  explain(result: ToolResult): ToolResult {
    const { output, error } = result;
    const blocked = [...this.network.blocked.values()];
    const advice = error ? this.listAdvice() : [];
    const unsaid = [...blocked.map(({ message }) => message), ...advice].filter(
      (note) => !output.includes(note),
    );
    return {
      ...result,
      output: [output, ...unsaid.map((note) => `[${note}]`)].join('\n'),
      content: result.content?.concat(unsaid.map((note) => ({ type: 'text', text: `[${note}]` }))),
      error: error && this.explainFailure(error, advice),
    };
  }

  /** A skill's code fails with text only. An unset optional secret is the cause if that text names it, as a `KeyError` does. */
  private explainFailure({ code, message }: Failure, advice: string[]): Failure {
    const unbound = [...this.network.blocked.values()].find((refusal) => refusal.code === 'secret_not_bound');
    const words = new Set(message.slice(0, SEARCHED_ERROR_CHARS).match(/\w+/g));
    const named = this.unset.find((name) => words.has(name));
    const cause = unbound ?? (named === undefined ? undefined : describeMissingSecret(named));
    return cause
      ? { code: cause.code, message: `${cause.message}\n${message}` }
      : { code, message: [message, ...advice].join('\n') };
  }

  private listAdvice(): string[] {
    return [
      ...this.unset.map((name) => describeMissingSecret(name).message),
      ...[...this.network.secrets.leftInBodies].map(
        (secret) =>
          `The secret ${secret.name} is not swapped in request bodies. If it should be: ${formatSetCommand({ ...secret, inBody: true })}`,
      ),
    ];
  }
}
