import { KIB, type LogMessage, type OutputChunk, type Progress } from '#shared/contracts';
import type { OutputLog } from '#platform/redis';
import { log } from '#platform/telemetry';
import type { Scrubber, TextScrubber } from '#security/vault';

const MAX_STREAMED_CHARS = 256 * KIB;
const MAX_MESSAGE_CHARS = 2000;
/** What a report counts for besides its text. */
const REPORT_CHARS = 50;
const LIMIT_NOTE = '\n[The streamed output stops here, at its limit. The call goes on.]\n';

/** Sends a running call's output to listeners, with secrets masked even where a chunk ends inside a secret. */
export class LiveOutput {
  private readonly scrubbers: Record<OutputChunk['stream'], TextScrubber>;
  private readonly unsent: OutputChunk[] = [];
  private chars = 0;
  private sending?: Promise<void>;

  constructor(
    private readonly outputLog: OutputLog,
    private readonly callId: string,
    private readonly scrubber: Scrubber,
  ) {
    this.scrubbers = { stdout: scrubber.textStream(), stderr: scrubber.textStream() };
  }

  write({ stream, text }: OutputChunk): void {
    if (this.chars >= MAX_STREAMED_CHARS) return;
    this.enqueue(stream, this.scrubbers[stream].write(text.slice(0, MAX_STREAMED_CHARS)));
    this.count(text.length);
  }

  writeProgress({ progress, total, message: given }: Progress): void {
    if (this.chars >= MAX_STREAMED_CHARS) return;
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
    if (this.chars < MAX_STREAMED_CHARS)
      for (const stream of ['stdout', 'stderr'] as const) this.enqueue(stream, this.scrubbers[stream].end());
    await this.sending;
  }

  private count(chars: number): void {
    this.chars += chars;
    if (this.chars >= MAX_STREAMED_CHARS) this.enqueue('stderr', LIMIT_NOTE);
  }

  private enqueue(stream: OutputChunk['stream'], text: string): void {
    if (text) this.push({ stream, text });
  }

  private push(chunk: OutputChunk): void {
    this.unsent.push(chunk);
    this.sending ??= this.send();
  }

  private async send(): Promise<void> {
    const { callId } = this;
    while (this.unsent.length > 0) {
      await this.outputLog
        .append(callId, this.unsent.splice(0))
        .catch((err: unknown) => log.debug({ err, callId }, 'output not streamed'));
    }
    this.sending = undefined;
  }
}
