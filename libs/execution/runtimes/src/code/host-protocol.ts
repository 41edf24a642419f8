import { z } from 'zod';
import type { ToolResult } from '#execution/calls';
import { withBoundedErrors, Problem } from '#shared/contracts';
import type { ProcessSpec, Sandbox } from '#execution/sandbox';
import { wantedCallsSchema } from '../children/tool-channel.js';
import { findSerializedData } from '../incoming-json/large-data.js';
import { prepareMessage } from '../incoming-json/prepare-message.js';
import { SKILL_ENVIRONMENT } from './layout.js';

/** The resident program that runs a skill. `env` gets the skill's secrets by name, and gives more variables. */
export interface Host {
  argv: string[];
  env?: (secrets: Record<string, string>) => Record<string, string>;
  /** For a host whose tools may call others: makes those calls, and gives the final reply. */
  serveCalls?: (first: HostReply, ask: AskHost) => Promise<HostReply>;
}

/** Searching for a longer text can take quadratic time. */
const MAX_SOUGHT_CHARS = 200;

const replySchema = z.object({
  data: z.unknown().optional(),
  output: z.string().optional(),
  /** In place of a result: the tool is waiting for these calls, and for any that it asked for before. */
  calls: wantedCallsSchema.optional(),
  error: z.string().nullish(),
  /** The fields of the skill's result that stood beside its `data`. */
  extraJson: z.string().nullish(),
  /** Names a value in `data` that JSON changed. */
  alteration: z.string().optional(),
  fault: z
    .object({ file: z.string().optional(), line: z.int().nullish(), missingModule: z.string().nullish() })
    .optional()
    .catch(undefined),
});
export type HostReply = z.infer<typeof replySchema>;

type HostRequest = { op: 'describe' | 'load' | 'call' | 'piece' | 'step' } & Record<string, unknown>;
export type AskHost = (request: HostRequest) => Promise<HostReply>;

export function hostProgram(
  { argv, env }: Host,
  secrets: Record<string, string>,
): Required<Pick<ProcessSpec, 'argv' | 'env'>> {
  return { argv, env: { ...secrets, ...SKILL_ENVIRONMENT, ...env?.(secrets) } };
}

/** `load` imports the skill, `call` runs a tool, and `describe` says what only the code can. See also `ToolChannel`. */
export async function askHost(
  tenantId: string,
  sandbox: Sandbox,
  program: ProcessSpec,
  request: HostRequest,
): Promise<HostReply> {
  const reply = withBoundedErrors(replySchema).safeParse(
    await sandbox.requestResident(program, request, (text) => prepareMessage(tenantId, text)),
  );
  if (!reply.success) throw new Problem('sandbox_failed', 'The skill broke the program that runs it.');
  return reply.data;
}

export function toResult(reply: HostReply): ToolResult {
  const { alteration, extraJson } = reply;
  const note = [alteration, extraJson && `The skill also returned ${extraJson}`].filter(Boolean).join(' ');
  return { ...toMainResult(reply), ...(note && { note }) };
}

function toMainResult({ data = null, output, error, alteration }: HostReply): ToolResult {
  const dataJson = findSerializedData(data);
  const value = dataJson ? { dataJson } : { data };
  const text = output ?? dataJson ?? (typeof data === 'string' ? data : JSON.stringify(data));
  if (error == null && alteration) return { output: text, ...value, truncated: true };
  if (error == null) return { output: text, ...value };
  const detail = output ?? (data === null ? '' : text);
  const said = detail.includes(error.slice(0, MAX_SOUGHT_CHARS)) ? detail : `${error}\n${detail}`.trim();
  return { output: said, ...value, error: { code: 'tool_error', message: error } };
}
