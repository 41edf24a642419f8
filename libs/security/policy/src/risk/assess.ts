import { KIB, type HttpBinding, type JsonObject, type Risk, type Tier, type Tool } from '#shared/contracts';
import { COMMAND_RUNTIMES } from '../command-runtimes.js';
import {
  high,
  medium,
  assessRead,
  assessRequest,
  summarizeRisk,
  assessWrite,
  type RiskFinding,
} from './findings.js';
import { assessKernelCode } from './ipython.js';
import { assessPython } from './python.js';
import { assessShell } from './shell.js';

const MAX_SOURCE_CHARS = 128 * KIB;
const MAX_NESTING = 5;

const UNREADABLE = high('It is too long or too nested to inspect.');
export const UNREADABLE_RISK = summarizeRisk([UNREADABLE]);

/** Each finds the risks in source code of its language. */
export interface Analyzers {
  shell(source: string): RiskFinding[];
  python(source: string): RiskFinding[];
  kernelCode(source: string): RiskFinding[];
}

/** Shell can run Python and Python can run shell, so each analyzer is handed both, one level deeper. */
function createAnalyzers(depth = 0): Analyzers {
  const bounded = (read: (source: string, inner: Analyzers) => RiskFinding[]) => (source: string) =>
    source.length > MAX_SOURCE_CHARS || depth > MAX_NESTING
      ? [UNREADABLE]
      : read(source, createAnalyzers(depth + 1));
  return {
    shell: bounded(assessShell),
    python: bounded(assessPython),
    kernelCode: bounded(assessKernelCode),
  };
}

const ACTIONS_WITHOUT_PRIVILEGED_RISK = ['ps', 'logs', 'inspect', 'stats', 'images', 'list', 'read'];

interface AssessedCall {
  binding: Tool['binding'];
  tier: Tier;
  args: JsonObject;
}

function findRisks({ binding, tier, args }: AssessedCall): RiskFinding[] {
  const text = (name: string): string => (typeof args[name] === 'string' ? args[name] : '');
  switch (binding.runtime) {
    case 'builtin:shell':
      return createAnalyzers().shell(text('command'));
    case 'builtin:python_exec':
      return createAnalyzers()[text('kernel') ? 'kernelCode' : 'python'](text('code'));
    case 'builtin:http_request':
      return assessRequest(text('method') || 'GET', text('url'));
    case 'builtin:read_file':
      return assessRead(text('path'));
    case 'builtin:write_file':
      return assessWrite(text('path'));
    case 'http':
      return assessRequest((binding as HttpBinding).method, (binding as HttpBinding).url);
    default:
      if (!binding.runtime.startsWith('builtin:'))
        return [medium("Runs a skill's own code, which is not inspected.")];
      return tier === 'PRIVILEGED' && !ACTIONS_WITHOUT_PRIVILEGED_RISK.includes(text('action'))
        ? [medium('Makes a privileged change.')]
        : [];
  }
}

/** Advice from reading a call, with no model. Code can always hide its aim: the sandbox is the boundary. */
export function assessCall(call: AssessedCall): Risk {
  return summarizeRisk(findRisks(call));
}

export function needsSourceAnalysis({ runtime }: Tool['binding']): boolean {
  return COMMAND_RUNTIMES.includes(runtime);
}
