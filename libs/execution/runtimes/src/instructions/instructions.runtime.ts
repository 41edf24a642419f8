import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import { Runtimes, type RunningCall, type Runtime, type ToolResult } from '#execution/calls';
import { SkillStore } from '#execution/catalog';
import { Config } from '#platform/config';
import { requireShortPath, listFirst, MIB, Problem, type InstructionsBinding } from '#shared/contracts';
import { splitSkillPage, decodeText } from '#shared/formats';
import { runPaced, TenantLimiter } from '#platform/process';
import { SKILL_DIR } from '../code/layout.js';
import { requireSource } from '../code/skill-sandboxes.js';

const MAX_LISTED_FILES = 200;

const formatPathList = (paths: string[]): string => listFirst(paths, MAX_LISTED_FILES);

/** Reads an instruction skill's text and references. No code runs, so it needs no sandbox. */
@Injectable()
export class InstructionsRuntime implements Runtime {
  /** A file is read whole, and may be nearly as large as its bundle. */
  private readonly reads = new TenantLimiter({
    what: "reads of skills' files",
    perTenant: 2,
    maxWaiting: 1000,
  });

  constructor(
    private readonly config: Config,
    private readonly store: SkillStore,
    runtimes: Runtimes,
  ) {
    runtimes.register('instructions', this);
  }

  run(call: RunningCall): Promise<ToolResult> {
    return this.reads.run(call.tenant.id, () => this.read(call));
  }

  private async read(call: RunningCall): Promise<ToolResult> {
    call.signal.throwIfAborted();
    const source = requireSource(call);
    const { entry } = call.tool.binding as InstructionsBinding;
    const paths = await this.store.paths(source, call.tenant.id);
    const asked = posix
      .normalize(requireShortPath((call.args.path as string | undefined) || entry))
      .replace(`${SKILL_DIR}/`, '');
    const path =
      paths.find((known) => known === asked) ??
      paths.find((known) => known.toLowerCase() === asked.toLowerCase());
    const content = path && (await this.store.file(source, path, call.tenant.id));
    if (!content)
      throw new Problem('not_found', `The skill has no file ${asked}. It has: ${formatPathList(paths)}.`);
    if (!isUtf8(content)) {
      await call.attach({ name: path }, content);
      return { output: `${path} is not text, and is attached.`, data: { path } };
    }
    if (path !== entry && content.length > MIB) return this.readLong(call, path, content);
    if (path !== entry) return { output: decodeText(content), data: { path } };

    const files = paths.filter((known) => known !== entry);
    const body = await runPaced(call.tenant.id, () =>
      splitSkillPage({ path, content }).body.replaceAll('{baseDir}', SKILL_DIR),
    );
    const { name, tools } = source.skill;
    const notes = [
      ...(files.length > 0 ? [`Other files: ${formatPathList(files)}. Read one by its path.`] : []),
      ...(tools.length > 1 ? [`Run its scripts and commands with ${name}__run.`] : []),
    ];
    const footer = notes.length > 0 ? `\n\n[${notes.join(' ')}]` : '';
    return { output: body + footer, data: { path, files } };
  }

  /** Stored within the tenant's turn, or the whole text would wait in memory with every other call's. */
  private async readLong(call: RunningCall, path: string, content: Uint8Array): Promise<ToolResult> {
    const text = await runPaced(call.tenant.id, () =>
      decodeText(content.subarray(0, call.maxFileBytes + MIB)),
    );
    const shownChars = call.tool.maxOutputChars ?? this.config.maxOutputChars;
    if (text.length <= shownChars) return { output: text, data: { path } };
    await call.keepWholeOutput(text);
    // A copy, since a slice would keep the whole text alive.
    const output = Buffer.from(text.slice(0, shownChars)).toString();
    return { output, data: { path }, truncated: true, isOutputComplete: true };
  }
}
