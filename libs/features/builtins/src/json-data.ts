import type { RunningCall, ToolResult } from '#execution/calls';
import { runPacedLast } from '#platform/process';

/** A result's data from its JSON text, which stays unparsed if it is too large to keep with the call. */
export async function toData(
  call: RunningCall,
  json: string,
): Promise<Pick<ToolResult, 'data' | 'dataJson'>> {
  if (json.length > call.maxDataBytes) return { dataJson: json };
  await call.reserveMemory(json);
  return { data: await runPacedLast<unknown>(call.tenant.id, () => JSON.parse(json)) };
}
