import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import type { Command } from 'commander';
import type { Skillyard } from '#shared/sdk';
import {
  asObject,
  CODE_TOOL,
  REDACTED_NOTE,
  RESTARTED_NOTE,
  errorMessage,
  parseExactJson,
  type Call,
  type JsonObject,
} from '#shared/contracts';
import { connect } from '../connect.js';
import { readText, save } from '../io.js';
import { note, show } from '../output.js';
import { describeRisk } from './approvals.js';

const REHEARSAL_WAIT_MS = 25_000;

interface Options {
  user?: string;
  session?: string;
  timeout?: string;
  dryRun?: boolean;
  idempotencyKey?: string;
  save?: string;
  wait: boolean;
}

async function parseArguments(pairs: string[]): Promise<JsonObject> {
  const args = new Map<string, unknown>();
  for (const pair of pairs) {
    const [, name, operator, value = ''] = /^([^=@]+?)(:=|=|@)(.*)$/s.exec(pair) ?? [];
    if (!name) throw new Error(`"${pair}" is not an argument. Write name=text, name:=json or name@file.`);
    try {
      args.set(
        name,
        operator === '=' ? value : operator === '@' ? await readText(value) : parseExactJson(value),
      );
    } catch (error) {
      throw new Error(`${name}: ${errorMessage(error)}`, { cause: error });
    }
  }
  return Object.fromEntries(args);
}

async function waitOrCancel(
  client: Skillyard,
  accepted: Call,
  rehearsed: () => Promise<Call>,
): Promise<Call> {
  process.once('SIGINT', () => void client.cancel(accepted.id).catch(() => process.exit(130)));
  const call = accepted.status === 'awaiting_approval' ? await rehearsed().catch(() => accepted) : accepted;
  if (call.status === 'awaiting_approval') {
    note(
      `${describeRisk(call)}\nWaiting for approval: ${call.approval?.url ?? ''}\nor: skillyard approvals approve ${call.id}`,
    );
  }
  return client.wait(call);
}

/** Makes an empty file of the wanted name, numbered if that is taken, so that no file is overwritten. */
async function reserveFilePath(folder: string, wanted: string): Promise<string> {
  const { base, name: stem, ext } = parse(wanted);
  for (let copy = 1; ; copy++) {
    const path = join(folder, copy === 1 ? base : `${stem}-${copy}${ext}`);
    try {
      await writeFile(path, '', { flag: 'wx' });
      return path;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}

async function deliverArtifacts(client: Skillyard, { artifacts }: Call, folder?: string): Promise<void> {
  for (const artifact of artifacts) {
    if (folder === undefined) {
      note(`Artifact: ${artifact.name} (${artifact.size} bytes) at ${artifact.url}`);
      continue;
    }
    await mkdir(folder, { recursive: true });
    const path = await reserveFilePath(folder, artifact.name);
    try {
      await save(await client.download(artifact), path);
    } catch (error) {
      await rm(path, { force: true });
      throw error;
    }
    note(`Saved ${path} (${artifact.size} bytes)`);
  }
}

/** What a call's printed output does not say. Its artifacts are saved in `folder`, or else listed. */
export async function addNotes(client: Skillyard, call: Call, folder?: string): Promise<void> {
  await deliverArtifacts(client, call, folder);
  if (call.restarted && !call.output.includes(RESTARTED_NOTE)) note(RESTARTED_NOTE);
  if (call.note) note(call.note);
  if (call.redacted) note(REDACTED_NOTE);
  if (call.truncated) note('Part of the result was left out or replaced.');
}

/** A program's output is only its log, so what it returned follows. A kept program is known by having no output. */
function describeResult({ tool, output, data, error }: Call): string {
  const { result = null } = asObject(data);
  if (result === null || (output && tool !== CODE_TOOL)) return output === error?.message ? '' : output;
  return output + (output && !output.endsWith('\n') ? '\n' : '') + JSON.stringify(result, null, 2);
}

export function callCommand(program: Command): void {
  program
    .command('call')
    .description('call a tool and print its output; Ctrl-C cancels the call')
    .argument('<tool>')
    .argument('[arguments...]', 'name=text, name:=json or name@file')
    .option('--user <name>', 'the end user it is for')
    .option('--session <name>', 'the conversation it belongs to')
    .option('--timeout <seconds>', 'stop the call after this long')
    .option('--dry-run', 'show what it would do, and change nothing')
    .option('--idempotency-key <key>', 'the same key gives the same call')
    .option('--save <folder>', 'download its artifacts there; a name that is taken gets a number')
    .option('--no-wait', 'print its id as soon as it is accepted')
    .addHelpText('after', "\nExample:\n  skillyard call shell command='ls -l /data'")
    .action(async (tool: string, pairs: string[], { wait, save: folder, timeout, ...options }: Options) => {
      const client = connect();
      const timeoutMs = timeout === undefined ? undefined : Math.round(Number(timeout) * 1000);
      const args = await parseArguments(pairs);
      const request = { ...options, idempotencyKey: options.idempotencyKey || randomUUID(), timeoutMs };
      // Submitted without waiting, so that Ctrl-C has an id to cancel. A second submit waits for the rehearsal.
      const accepted = await client.submit(tool, args, request);
      if (!wait) {
        show(accepted, accepted.id);
        if (folder !== undefined) note('Warning: --save has no effect with --no-wait.');
        return;
      }
      const call = await waitOrCancel(client, accepted, () =>
        client.submit(tool, args, { ...request, waitMs: REHEARSAL_WAIT_MS }),
      );
      show(call, describeResult(call));
      await addNotes(client, call, folder);
      if (call.status === 'succeeded') return;
      note(`The call ended ${call.status}: ${call.error?.message ?? ''}`);
      process.exitCode = 1;
    });
}
