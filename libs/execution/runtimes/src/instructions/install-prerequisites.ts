import { json } from 'node:stream/consumers';
import { z } from 'zod';
import type { Config } from '#platform/config';
import { withBoundedErrors, MIB, type ScriptNeeds } from '#shared/contracts';
import type { Sandbox } from '#execution/sandbox';
import { SKILL_DIR } from '../code/layout.js';
import { scriptProgram } from './script-environment.js';

const REPORT = 'missing.json';

/** Where a package's name is not its module's. */
const PACKAGES = new Map(
  Object.entries({
    bs4: 'beautifulsoup4',
    Crypto: 'pycryptodome',
    cv2: 'opencv-python-headless',
    dateutil: 'python-dateutil',
    docx: 'python-docx',
    dotenv: 'python-dotenv',
    fitz: 'pymupdf',
    git: 'gitpython',
    googleapiclient: 'google-api-python-client',
    jwt: 'pyjwt',
    PIL: 'pillow',
    pptx: 'python-pptx',
    serial: 'pyserial',
    sklearn: 'scikit-learn',
    websocket: 'websocket-client',
    yaml: 'pyyaml',
  }),
);

const reportSchema = z.object({ programs: z.array(z.array(z.string())), modules: z.array(z.string()) });

/** Installs the scripts' inline dependencies. Gives a warning for each thing that the sandbox still lacks. */
export async function installScriptNeeds(
  config: Config,
  sandbox: Sandbox,
  needs: ScriptNeeds,
): Promise<string[]> {
  const run = (...argv: string[]): Promise<number> =>
    sandbox.run({ ...scriptProgram(config, argv), cwd: '/' });
  const warnings: string[] = [];
  for (const script of needs.inline) {
    if ((await run('uv', 'sync', '--script', `${SKILL_DIR}/${script}`)) !== 0)
      warnings.push(
        `${script}: its inline dependencies could not be installed. Each run will try again, and say why.`,
      );
  }
  await run('python3', '-m', 'skill_host.missing', JSON.stringify(needs), `/tmp/${REPORT}`);
  const { programs, modules } = withBoundedErrors(reportSchema).parse(
    await json(sandbox.folder('/tmp').read(REPORT, MIB)),
  );
  if (programs.length > 0) {
    warnings.push(
      `The sandbox lacks programs that it runs: ${programs.map((choices) => choices.join(' or ')).join(', ')}. ` +
        "The operator can add them to the image that SKILLYARD_SANDBOX_IMAGE names or, under bubblewrap, to the worker's machine.",
    );
  }
  if (modules.length > 0) {
    const packages = modules.map((name) => PACKAGES.get(name) ?? name);
    warnings.push(
      `The sandbox lacks Python modules that its scripts import: ${modules.join(', ')}. ` +
        `List their packages (probably ${packages.join(', ')}) in a requirements.txt, and install the skill again.`,
    );
  }
  return warnings;
}
