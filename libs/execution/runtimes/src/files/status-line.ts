import type { Call } from '#shared/contracts';
import type { Upload } from '#platform/egress';

/** The first line of `http_request`'s output. The reply's text follows it. */
export const statusLine = (status: number): string => `HTTP ${status}\n`;

/** Follows the status line if the caller asked for another host. */
export const HOST_NOTE = '[The given Host header was not sent: Host is always the host of url.]\n';

/** A call's output as a file. The status line is for a reader, and would spoil a CSV or JSON file. */
export function withoutStatusLine({ tool, status, response, output }: Call, { size, read }: Upload): Upload {
  const line = tool === 'http_request' && status === 'succeeded' && response && statusLine(response.status);
  if (!line || !output.startsWith(line)) return { size, read };
  const skipped = line.length + (output.startsWith(HOST_NOTE, line.length) ? HOST_NOTE.length : 0);
  return {
    size: size - skipped,
    async *read() {
      let left = skipped;
      for await (const chunk of read()) {
        yield chunk.subarray(left);
        left = Math.max(0, left - chunk.length);
      }
    },
  };
}
