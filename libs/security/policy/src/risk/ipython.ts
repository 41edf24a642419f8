import type { Analyzers } from './assess.js';
import { assessWrite, medium, type RiskFinding } from './findings.js';

const CELL_MAGIC = /^\s*%%(\S+)(.*)\n?([^]*)/;
/** `!command` or `%magic arguments`, alone on a line or assigned to names. */
const ESCAPED_LINE = /^[ \t]*(?:[\w.,()[\] ]{1,200}=[ \t]{0,20})?(?:!!?|%(\w+))(.*)/gm;

const SHELL_MAGICS = ['sx', 'sc', 'system', '!', 'bash', 'sh', 'script', 'alias'];
/** Magics that run the program of the same name. */
const PROGRAM_MAGICS = ['rm', 'rmdir', 'mv', 'cp', 'mkdir', 'cat', 'pip', 'uv', 'conda'];

function assessLine(magic: string | undefined, rest: string, inner: Analyzers): RiskFinding[] {
  if (magic === undefined || SHELL_MAGICS.includes(magic)) return inner.shell(rest);
  if (PROGRAM_MAGICS.includes(magic)) return inner.shell(magic + rest);
  return magic === 'run' ? [medium('Runs a script, which is not inspected.')] : inner.python(rest.trim());
}

/** A cell is Python, with lines or a first line that hand text to the shell or to a magic. */
export function assessKernelCode(cell: string, inner: Analyzers): RiskFinding[] {
  const source = cell.replaceAll(/\r\n?/g, '\n');
  const [, magic, options = '', body = ''] = CELL_MAGIC.exec(source) ?? [];
  if (magic === 'writefile') return assessWrite(options.trim().split(/\s+/).at(-1) ?? '');
  if (magic === 'perl' || magic === 'ruby') return [medium(`Runs ${magic}, which is not inspected.`)];
  if (magic !== undefined)
    return SHELL_MAGICS.includes(magic)
      ? inner.shell(body)
      : [...inner.python(options.trim()), ...inner.kernelCode(body)];
  const lines = [...source.replaceAll('\\\n', ' ').matchAll(ESCAPED_LINE)];
  return [...inner.python(source), ...lines.flatMap(([, name, rest = '']) => assessLine(name, rest, inner))];
}
