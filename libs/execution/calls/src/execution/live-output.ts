import { LRUCache } from 'lru-cache';
import { KIB, MIB, type LogMessage, type OutputChunk, type Progress } from '#shared/contracts';
import { runPaced, yieldToOtherTenants } from '#platform/process';
import { KEEP_OUTPUT_SECONDS, type OutputLog } from '#platform/redis';
import { log } from '#platform/telemetry';
import type { Scrubber, TextScrubber } from '#security/vault';

const MAX_STREAMED_CHARS = 256 * KIB;
const MAX_MESSAGE_CHARS = 2000;
/** What a report counts for besides its text. */
const REPORT_CHARS = 50;
const LIMIT_NOTE = '\n[The streamed output stops here, at its limit. The call goes on.]\n';
/** What a tenant's calls on one worker may stream in the time for which Redis keeps it. */
const MAX_TENANT_BYTES = 64 * MIB;
const MAX_BATCH_CHUNKS = 500;
/** A smaller batch is sent at once. */
const LARGE_BATCH_CHARS = 4 * KIB;

const sentByTenant = new LRUCache<string, { bytes: number }>({
  max: 10_000,
  ttl: KEEP_OUTPUT_SECONDS * 1000,
});

/** Counts the chunk as it is stored, if the tenant has room for it. */
function takeRoom(tenantId: string, chunk: OutputChunk): boolean {
  const sent = sentByTenant.get(tenantId) ?? { bytes: 0 };
  if (sent.bytes >= MAX_TENANT_BYTES) return false;
  if (sent.bytes === 0) sentByTenant.set(tenantId, sent);
  sent.bytes += Buffer.byteLength(JSON.stringify(chunk));
  return true;
}

/** Text is masked as it is sent, which is in the tenant's turn. */
type Unsent = OutputChunk & { mask?: (text: string) => string };

/** Sends a running call's output to listeners, with secrets masked even where a chunk ends inside a secret. */
export class LiveOutput {
  private readonly scrubbers: Record<OutputChunk['stream'], TextScrubber>;
  private readonly unsent: Unsent[] = [];
  private chars = 0;
  private isOutOfRoom = false;
  private sending?: Promise<void>;

  constructor(
    private readonly outputLog: OutputLog,
    private readonly tenantId: string,
    private readonly callId: string,
    private readonly scrubber: Scrubber,
  ) {
    this.scrubbers = { stdout: scrubber.textStream(), stderr: scrubber.textStream() };
  }

  write({ stream, text }: OutputChunk): void {
    if (this.chars >= MAX_STREAMED_CHARS) return;
    const mask = (given: string): string => this.scrubbers[stream].write(given);
    this.push({ stream, text: text.slice(0, MAX_STREAMED_CHARS), mask });
    this.count(text.length);
  }

  writeProgress({ progress, total, message: given }: Progress): void {
    if (this.chars >= MAX_STREAMED_CHARS) return;
    // A number cannot hold a mask.
    if (this.scrubber.find(`${progress} ${total ?? ''}`).length > 0) return;
    const message = given && this.scrubber.excerpt(given, MAX_MESSAGE_CHARS);
    const text = `${message ?? (total === undefined ? progress : `${progress} of ${total}`)}\n`;
    this.push({ stream: 'stderr', text, progress: { progress, total, message } });
    this.count(text.length + REPORT_CHARS);
  }

  /** Data that had to be masked or cut is sent as text. */
  writeLog({ level, logger: name, data = null }: LogMessage): void {
    if (this.chars >= MAX_STREAMED_CHARS) return;
    const given = typeof data === 'string' ? data : JSON.stringify(data);
    const [text = '', logger] = [given, name].map(
      (part) => part && this.scrubber.excerpt(part, MAX_MESSAGE_CHARS),
    );
    this.push({ stream: 'stderr', text: '', log: { level, logger, data: text === given ? data : text } });
    this.count(text.length + (logger?.length ?? 0) + REPORT_CHARS);
  }

  writeTask(): void {
    this.push({ stream: 'stderr', text: '', task: true });
  }

  /** Past the limit, the text that was held back may end in part of a secret, and is dropped. */
  async end(): Promise<void> {
    if (this.chars > 0 && this.chars < MAX_STREAMED_CHARS)
      for (const stream of ['stdout', 'stderr'] as const)
        this.push({ stream, text: '', mask: () => this.scrubbers[stream].end() });
    await this.sending;
  }

  private count(chars: number): void {
    this.chars += chars;
    if (this.chars >= MAX_STREAMED_CHARS) this.push({ stream: 'stderr', text: LIMIT_NOTE });
  }

  private push(chunk: Unsent): void {
    this.unsent.push(chunk);
    this.sending ??= this.send();
  }

  private async send(): Promise<void> {
    const { tenantId, callId } = this;
    while (this.unsent.length > 0) {
      const batch = this.unsent.splice(0, MAX_BATCH_CHUNKS);
      // Overlapping calls all get the same output at once, and each batch may be too quick to be counted.
      if (batch.reduce((sum, { text }) => sum + text.length + REPORT_CHARS, 0) > LARGE_BATCH_CHARS)
        await yieldToOtherTenants(tenantId);
      await runPaced(tenantId, async () => {
        const chunks = batch.flatMap((unsent) => this.prepare(unsent));
        if (chunks.length > 0) await this.outputLog.append(callId, chunks);
      }).catch((err: unknown) => log.debug({ err, callId }, 'output not streamed'));
    }
    this.sending = undefined;
  }

  private prepare({ mask, ...chunk }: Unsent): OutputChunk | [] {
    if (chunk.task) return chunk;
    if (this.isOutOfRoom) return [];
    if (mask) chunk.text = mask(chunk.text);
    if (mask && !chunk.text) return [];
    this.isOutOfRoom = !takeRoom(this.tenantId, chunk);
    return this.isOutOfRoom ? { stream: 'stderr', text: LIMIT_NOTE } : chunk;
  }
}
