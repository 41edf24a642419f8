import { buffer } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Runtime, ToolResult } from '#execution/calls';
import { Config } from '#platform/config';
import { isSlowToParse, ARTIFACT_TOOL, markTruncated, notFound, Problem, type Call } from '#shared/contracts';
import { findOverflow, hasLostContent } from '#shared/dialects';
import { assertUnmasked, CallFiles, type OpenFile } from '#execution/runtimes';
import { OverrunError, runInThread, TenantLimiter, type JobFor } from '#platform/process';
import { defineTool, type BuiltinCall, type ConfiguredToolFields } from '../builtin.js';
import { offsetSchema } from '../web/excerpt.js';
import type { selectJson } from './select.js';
import { readTextPage } from './text-page.js';

/** Room for the notes after a page. */
const NOTE_CHARS = 200;
const CUT_NOTE = '\n[The earlier call was cut short, so this is only part of its result.]';

const SELECT: JobFor<typeof selectJson> = {
  module: 'dist/libs/features/builtins/src/results/select.js',
  name: 'selectJson',
  timeoutMs: 10_000,
};

const input = z.object({
  id: z.string().describe('The id of an artifact, or of the call itself.'),
  offset: offsetSchema,
  select: z
    .string()
    .max(4000)
    .optional()
    .describe('A JMESPath expression that picks from JSON, such as items[?open].title or keys(@).'),
  saveTo: z.string().optional().describe('A path in the workspace, /data, to copy it to.'),
});
type ArtifactCall = BuiltinCall<typeof input>;

function openText(name: string, contentType: string, text: string): OpenFile {
  const bytes = Buffer.from(text);
  return { name, contentType, size: bytes.length, read: () => [bytes] };
}

/** Resolves a call's id to an artifact's id, or to a file made from the call's output or data. */
function pickResult(call: Call, { select, saveTo }: ArtifactCall['args']): string | OpenFile {
  const { text, data } = findOverflow(call);
  const wholeOutput = text?.id;
  // A tool may leave a file of the same name itself.
  const holdsData = (size: number): boolean =>
    call.data === null ? call.truncated : size === Buffer.byteLength(JSON.stringify(call.data));
  const wholeData = data && (text || holdsData(data.size)) ? data.id : undefined;
  const [file, another] = call.artifacts.filter(({ id }) => id !== wholeOutput && id !== wholeData);
  if (select && call.data !== null)
    return {
      ...openText('data.json', 'application/json', JSON.stringify(call.data)),
      isCut: hasLostContent(call),
    };
  if (select && wholeData) return wholeData;
  if ((select || saveTo) && file) {
    if (another)
      throw new Problem('invalid_arguments', "id: this call left several files. Give one's own id.");
    return file.id;
  }
  return (
    wholeOutput ?? {
      ...openText('output.txt', 'text/plain', call.output),
      outputOf: call,
      isCut: call.incomplete,
    }
  );
}

@Injectable()
export class ArtifactTool implements Runtime {
  static readonly tool = defineTool({
    name: ARTIFACT_TOOL,
    description:
      'Works on what an earlier call left: reads on through a long output or a text file, picks from JSON with select, or copies it into the workspace with saveTo.',
    tier: 'MONITORED',
    timeoutMs: 120_000,
    input,
  });

  static configure({ maxOutputChars }: Config): ConfiguredToolFields {
    return { maxOutputChars: maxOutputChars + NOTE_CHARS };
  }

  /** A select holds its whole file in memory, so it reads the file only when a thread can take it. */
  private readonly selects = new TenantLimiter({ what: 'selects', perTenant: 2, maxWaiting: 1000 });

  constructor(
    private readonly config: Config,
    private readonly files: CallFiles,
  ) {}

  async run(call: ArtifactCall): Promise<ToolResult> {
    const { offset, select, saveTo } = call.args;
    if (offset > 0 && (select || saveTo))
      throw new Problem('invalid_arguments', 'offset: is for reading, and cannot go with select or saveTo.');
    const file = await this.find(call);
    const result = await this.use(call, file);
    return file.isCut ? { ...result, output: result.output + CUT_NOTE, truncated: true } : result;
  }

  private async use(call: ArtifactCall, file: OpenFile): Promise<ToolResult> {
    const { offset, select, saveTo } = call.args;
    const json = select && (await this.select(call, file, select));
    if (saveTo) {
      assertUnmasked(file);
      const source = json ? openText('data.json', 'application/json', json) : file;
      const saved = await this.files.save(call, source, saveTo);
      return { output: `Saved ${saved.size} bytes to ${saved.path}`, data: saved };
    }
    if (json)
      return json.length > call.maxDataBytes || isSlowToParse(json)
        ? { output: json, dataJson: json }
        : { output: json, data: JSON.parse(json) };
    const { text, nextOffset } = await readTextPage(file, offset, this.config.maxOutputChars);
    const note = nextOffset === null ? '' : `\n[More follows. Read on with offset=${nextOffset}.]`;
    // Not `truncated`, which would tell a model that a whole page was cut short.
    const cutFields = markTruncated({ output: nextOffset !== null });
    return { output: text + note, data: { name: file.name, size: file.size, nextOffset, ...cutFields } };
  }

  private async find(call: ArtifactCall): Promise<OpenFile> {
    const artifact = await this.files.findArtifact(call, call.args.id);
    if (artifact) return artifact;
    const earlier = await this.files.findCall(call, call.args.id);
    if (earlier && !earlier.finishedAt) throw new Problem('conflict', 'That call has not ended yet.');
    const result = earlier && pickResult(earlier, call.args);
    const file =
      typeof result === 'string'
        ? await this.files.findArtifact(call, result)
        : result && { ...result, redacted: earlier.redacted };
    if (!file) throw notFound('artifact');
    return file;
  }

  private async select(
    { tenant, signal, maxFileBytes }: ArtifactCall,
    file: OpenFile,
    expression: string,
  ): Promise<string> {
    try {
      return await this.selects.run(tenant.id, async () => {
        const bytes = await buffer(Readable.from(file.read(), { signal }));
        const selection = { bytes, contentType: file.contentType, expression, maxChars: maxFileBytes };
        return runInThread(SELECT, tenant.id, selection, signal);
      });
    } catch (error) {
      if (!(error instanceof OverrunError)) throw error;
      throw new Problem('too_large', `select was stopped. ${error.message}. Try a simpler expression.`);
    }
  }
}
