import { mkdir, open, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { errorMessage } from '#shared/contracts';
import type { IssuedValue } from '#shared/tenant-file';

/** The file that receives new keys and signing secrets, as `NAME=value` lines that only its owner can read. */
export class IssuedValues {
  readonly variables: string[] = [];

  private constructor(private readonly handle: FileHandle) {}

  static async open(path: string): Promise<IssuedValues> {
    try {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      const handle = await open(path, 'a', 0o600);
      if ((await handle.stat()).isFile()) await handle.chmod(0o600);
      return new IssuedValues(handle);
    } catch (cause) {
      const advice = 'Nothing was changed. Name another file with --keys-file.';
      throw new Error(`New keys cannot be saved: ${errorMessage(cause)}. ${advice}`, { cause });
    }
  }

  /** The value is on disk before the apply counts its key as delivered. */
  async save({ variable, value, description }: IssuedValue): Promise<void> {
    await this.handle.appendFile(`\n# ${description}, ${new Date().toISOString()}\n${variable}=${value}\n`);
    if ((await this.handle.stat()).isFile()) await this.handle.datasync();
    this.variables.push(variable);
  }

  close(): Promise<void> {
    return this.handle.close();
  }
}
