import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { createInterface } from 'node:readline/promises';
import { Readable, Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { InvalidArgumentError } from 'commander';
import { decodeStrictly, parseExactJson, errorMessage } from '#shared/contracts';

/** A paste may reach the terminal in several pieces. */
const PASTE_PAUSE_MS = 50;

/** A file, or stdin for "-". */
export function openInput(path: string): Readable {
  return path === '-' ? process.stdin : createReadStream(path);
}

export async function readText(path: string): Promise<string> {
  const text = decodeStrictly(await buffer(openInput(path)));
  if (text === undefined) throw new Error(`${path === '-' ? 'The input' : path} is not UTF-8 text.`);
  return text;
}

/** Saves a download, or prints it for "-". A broken download leaves an existing file as it was. */
export async function save(response: Response, path: string): Promise<void> {
  const body = Readable.from(response.body ?? []);
  if (path === '-') return pipeline(body, process.stdout, { end: false });
  const partial = `${path}.${process.pid}.part`;
  try {
    await pipeline(body, createWriteStream(partial));
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

/** From a prompt that shows nothing, or from stdin: never from an argument, which history and `ps` keep. */
export async function readSecret(prompt: string): Promise<string> {
  if (!process.stdin.isTTY) return (await readText('-')).replace(/(\r?\n)+$/, '');
  const silent = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: silent, terminal: true });
  process.stderr.write(prompt);
  try {
    let laterLines = '';
    terminal.on('line', (line) => (laterLines += line));
    const value = await terminal.question('');
    // The rest of a paste is read here, or the shell would run it.
    let rest;
    do {
      rest = laterLines + terminal.line;
      await sleep(PASTE_PAUSE_MS);
    } while (rest !== laterLines + terminal.line);
    if (rest.trim())
      throw new Error(
        'The prompt takes one line, and got several. Pipe the value in instead, as in: skillyard secret set NAME < FILE',
      );
    return value;
  } finally {
    terminal.close();
    process.stderr.write('\n');
  }
}

/** For a commander option that may be given many times. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export async function readJson(path: string): Promise<unknown> {
  const source = await readText(path);
  try {
    return parseExactJson(source);
  } catch (error) {
    throw new Error(`${path} is not JSON: ${errorMessage(error)}`, { cause: error });
  }
}

export function parseJsonOption(text: string): unknown {
  try {
    return parseExactJson(text);
  } catch (error) {
    throw new InvalidArgumentError(
      error instanceof SyntaxError ? 'It must be a JSON object.' : errorMessage(error),
    );
  }
}
