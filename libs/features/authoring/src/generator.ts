import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Author, NewVersion } from '#execution/catalog';
import { Config } from '#platform/config';
import { TenantLimiter } from '#platform/process';
import { errorMessage, Problem, type Bundle, type DraftInfo, type TestReport } from '#shared/contracts';
import { Models, type Prompt } from '#execution/models';
import { Drafts } from './drafts.js';
import { Inspector } from './inspector.js';
import { Installer } from './installer.js';
import { NameGuard } from './name-guard.js';

const MAX_FEEDBACK_CHARS = 6000;
const TURN_TIMEOUT_MS = 180_000;

const INSTRUCTIONS = `You write a skill in Fliiq's format. Answer with one JSON object and nothing else: {"files": {NAME: TEXT}}, with these files.
- SKILL.md: YAML frontmatter with "name" (lower case, with underscores) and "description", then short usage notes.
- fliiq.yaml: "input_schema" (a JSON Schema of type object), "output_schema", and "credentials" (a list of environment variable names, empty if it needs none).
- main.py: "async def handler(params: dict) -> dict". It raises ValueError to fail, makes requests with httpx, and reads credentials from os.environ.
- test_main.py: pytest tests that import handler from main. They may be async. They have no network, so mock every request.
- requirements.txt: only if it needs more than the standard library and httpx.`;

const replySchema = z.object({
  files: z.object({
    'SKILL.md': z.string(),
    'fliiq.yaml': z.string(),
    'main.py': z.string(),
    'test_main.py': z.string(),
    'requirements.txt': z.string().optional(),
  }),
});

/** The errors that the model can fix by writing the skill again. */
const REPAIRABLE = ['invalid_skill', 'conflict', 'stale_base', 'too_large'];

interface WantedSkill {
  capability: string;
  service?: string | null;
}

function parseGeneratedFiles(reply: string): Bundle {
  try {
    // Models wrap their JSON in a code fence or a sentence, whatever they are told.
    const { files } = replySchema.parse(
      JSON.parse(reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1)),
    );
    return new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : errorMessage(error);
    throw new Problem('invalid_skill', `The answer is not the JSON object that was asked for: ${cause}`);
  }
}

/** Has the tenant's model write a skill, and repair it until its tests pass. */
@Injectable()
export class SkillGenerator {
  private readonly generations = new TenantLimiter({
    what: 'skills to generate',
    perTenant: 4,
    maxWaiting: 100,
  });

  constructor(
    private readonly config: Config,
    private readonly drafts: Drafts,
    private readonly inspector: Inspector,
    private readonly installer: Installer,
    private readonly models: Models,
    private readonly names: NameGuard,
  ) {}

  /** Queues the last attempt that loaded, whether or not its tests passed. */
  generate(author: Author, wanted: WantedSkill): Promise<DraftInfo> {
    return this.generations.run(author.tenantId, () => this.write(author, wanted));
  }

  private async write(author: Author, { capability, service }: WantedSkill): Promise<DraftInfo> {
    const { tenantId } = author;
    const messages: Prompt['messages'] = [
      {
        role: 'user',
        content: `Write a skill for this: ${capability}${service ? `\nUse this service: ${service}` : ''}`,
      },
    ];
    const attempts: TestReport[] = [];
    let best: { version: NewVersion; tests: TestReport } | undefined;
    while (attempts.length < this.config.generationAttempts && !best?.tests.passed) {
      await this.installer.assertMayInstall(author);
      const text = await this.ask(tenantId, messages);
      const { version, tests } = await this.check(tenantId, text);
      if (version) best = { version, tests };
      const output = tests.output.slice(-MAX_FEEDBACK_CHARS);
      attempts.push({ passed: tests.passed, output });
      messages.push(
        { role: 'assistant', content: text || '(nothing)' },
        { role: 'user', content: `That failed. Fix it, and send all the files again.\n\n${output}` },
      );
    }
    if (!best)
      throw new Problem(
        'generation_failed',
        `The model wrote no skill that loads in ${attempts.length} attempts. ${attempts.at(-1)?.output ?? ''}`,
      );
    const { skill, files } = best.version;
    return this.drafts.add(author, {
      origin: 'generated',
      skill,
      files,
      evidence: { capability, service, tests: best.tests, attempts },
    });
  }

  private async ask(tenantId: string, messages: Prompt['messages']): Promise<string> {
    const signal = AbortSignal.timeout(TURN_TIMEOUT_MS);
    try {
      return (await this.models.complete(tenantId, { instructions: INSTRUCTIONS, messages, signal })).text;
    } catch (error) {
      if (!signal.aborted) throw error;
      throw new Problem('model_failed', `The model did not answer within ${TURN_TIMEOUT_MS / 1000} s.`);
    }
  }

  private async check(tenantId: string, reply: string): Promise<{ version?: NewVersion; tests: TestReport }> {
    try {
      const version = await this.inspector.inspect(tenantId, parseGeneratedFiles(reply));
      await this.names.assertFree(tenantId, version.skill);
      return { version, tests: await this.inspector.test(tenantId, version.files) };
    } catch (error) {
      if (!(error instanceof Problem && REPAIRABLE.includes(error.code))) throw error;
      return { tests: { passed: false, output: error.message } };
    }
  }
}
