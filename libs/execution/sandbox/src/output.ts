import { StringDecoder } from 'node:string_decoder';
import { TextDecoder } from 'node:util';
import { Problem, type OutputChunk } from '#shared/contracts';

export const UNDECODABLE_NOTE =
  '[Bytes that are not UTF-8 are shown as U+FFFD, so this is not exactly what was printed.]';

const createValidator = (): TextDecoder => new TextDecoder('utf8', { fatal: true });

/** What programs printed during one use of a sandbox. It stays readable after the sandbox is destroyed. */
export class Output {
  stdout = '';
  stderr = '';
  /** Both streams, in the order they arrived. */
  text = '';
  /** The streams in which bytes were replaced by U+FFFD. */
  undecodable = { stdout: false, stderr: false };
  private bytes = 0;
  private readonly validators = { stdout: createValidator(), stderr: createValidator() };
  private readonly decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };

  constructor(
    private readonly maxBytes: number,
    private readonly onChunk?: (chunk: OutputChunk) => void,
  ) {}

  /** Keeps the bytes that fit, and throws if any are dropped. */
  add(stream: OutputChunk['stream'], bytes: Buffer): void {
    const kept = bytes.subarray(0, Math.max(0, this.maxBytes - this.bytes));
    this.validate(stream, kept);
    this.keep(stream, this.decoders[stream].write(kept));
    this.bytes += bytes.length;
    if (this.bytes <= this.maxBytes) return;
    throw new Problem(
      'output_limit',
      `The program was stopped after printing more than ${this.maxBytes} bytes.`,
    );
  }

  /** Forgets what was printed, and counts towards the limit anew. */
  clear(): void {
    [this.stdout, this.stderr, this.text, this.bytes] = ['', '', '', 0];
    this.undecodable = { stdout: false, stderr: false };
  }

  /** Marks a character that a program left unfinished. */
  flush(): void {
    for (const stream of ['stdout', 'stderr'] as const) {
      this.validate(stream);
      this.keep(stream, this.decoders[stream].end());
    }
  }

  /** Without `bytes`, the stream has ended. */
  private validate(stream: OutputChunk['stream'], bytes?: Buffer): void {
    if (this.undecodable[stream]) return;
    try {
      this.validators[stream].decode(bytes, { stream: bytes !== undefined });
    } catch {
      this.undecodable[stream] = true;
    }
  }

  private keep(stream: OutputChunk['stream'], text: string): void {
    if (!text) return;
    this[stream] += text;
    this.text += text;
    this.onChunk?.({ stream, text });
  }
}
