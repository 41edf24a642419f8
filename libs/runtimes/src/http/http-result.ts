import type { ToolResult } from '#calls';
import { MIB } from '#contracts';
import { readBody } from '#egress';

const MAX_REPLY_BYTES = 10 * MIB;

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** A reply as a result: its text, and as `data` its JSON if it is JSON. Anything but a 2xx is a failure. */
export async function httpResult(response: Response): Promise<ToolResult> {
  const { bytes, truncated } = await readBody(response, MAX_REPLY_BYTES);
  const output = new TextDecoder().decode(bytes);
  const error = response.ok ? undefined : { code: 'http_error', message: `HTTP ${response.status}` };
  return { output, data: parsed(output), error, truncated };
}
