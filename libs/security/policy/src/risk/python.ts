import { parser } from '@lezer/python';
import type { Analyzers } from './assess.js';
import {
  high,
  isDisposable,
  medium,
  assessRead,
  assessRequest,
  assessWrite,
  type RiskFinding,
} from './findings.js';

type Node = ReturnType<typeof parser.parse>['topNode'];

interface PythonCall {
  /** The callee's dotted name with imports resolved, such as `shutil.rmtree`. */
  name: string;
  argumentsAt: number;
  /** The string literals in the arguments, in order. */
  strings: string[];
  /** Whether the path or command is a literal, not computed. */
  isLiteral: boolean;
  text: string;
  isInLoop: boolean;
}

const MAX_CALL_CHARS = 2000;
const unquote = (literal: string): string => literal.replace(/^\w*("""|'''|"|')([^]*)\1$/, '$2');

/** Local name to full name, from the import statements. */
function parseAliases(statement: string): [string, string][] {
  const [, module, names = ''] = /^(?:from\s+([\w.]+)\s+)?import\s+([^]*)/.exec(statement) ?? [];
  return names.split(',').map((item) => {
    const [name = '', alias = name] = item
      .replace(/[()]/g, '')
      .split(/\sas\s/)
      .map((part) => part.trim());
    return [alias, module ? `${module}.${name}` : name];
  });
}

function isInLoop(node: Node | null): boolean {
  return node !== null && (/^(For|While)Statement$|Comprehension/.test(node.name) || isInLoop(node.parent));
}

function findCalls(source: string): PythonCall[] {
  const sourceText = ({ from, to }: Node): string => source.slice(from, Math.min(to, from + MAX_CALL_CHARS));
  const aliases = new Map<string, string>();
  const open: PythonCall[] = [];
  const calls: PythonCall[] = [];
  parser.parse(source).iterate({
    enter({ name, node }) {
      if (name === 'ImportStatement')
        for (const [alias, full] of parseAliases(sourceText(node))) aliases.set(alias, full);
      if (name === 'String' || name === 'FormatString') {
        // Skips strings in a callee, such as the "os" of __import__("os").system(...).
        for (const call of open.slice(-2))
          if (node.from >= call.argumentsAt) call.strings.push(unquote(sourceText(node)));
      }
      if (name !== 'CallExpression' || !node.firstChild) return;
      const text = sourceText(node);
      const callee = sourceText(node.firstChild).replace(/^__import__\(['"](\w+)['"]\)/, '$1');
      const isLiteral = /^[\w.]+\(\s*(?:\[\s*)?r?("[^"]*"|'[^']*')\s*[,)\]]/.test(text);
      open.push({
        name: callee.replace(/^\w+/, (root) => aliases.get(root) ?? root),
        argumentsAt: node.firstChild.to,
        strings: [],
        isLiteral,
        text,
        isInLoop: isInLoop(node),
      });
    },
    leave({ name, node }) {
      if (name === 'CallExpression' && node.firstChild) calls.push(...open.splice(-1));
    },
  });
  return calls;
}

function assessCall(
  { name, strings, isLiteral, text, isInLoop }: PythonCall,
  inner: Analyzers,
): RiskFinding[] {
  const [first = ''] = strings;
  const target = isLiteral ? first : 'a computed path';
  const isHarmless = isLiteral && isDisposable(first);
  if (/(^|\.)(rmtree|removedirs)$/.test(name))
    return isHarmless ? [] : [high(`Deletes ${target} and everything under it.`)];
  if (/^os\.remove$|(^|\.)unlink$/.test(name)) {
    return isHarmless ? [] : [isInLoop ? high('Deletes files in a loop.') : medium(`Deletes ${target}.`)];
  }
  if (
    /^(os\.(system|popen|exec\w+|spawn\w+)|subprocess\.\w+|get_ipython\(\)\.(system|getoutput|run_\w+))$/.test(
      name,
    )
  ) {
    return [medium('Starts other programs.'), ...inner.shell(strings.join(' '))];
  }
  if (name === 'exec' || name === 'eval') {
    if (isLiteral) return inner.python(first);
    return [
      /decode|decompress|urlopen|requests\.|httpx\./.test(text)
        ? high('Runs downloaded or decoded code.')
        : medium('Runs computed code.'),
    ];
  }
  if (name === 'os.fork') return [isInLoop ? high('Looks like a fork bomb.') : medium('Forks.')];
  if (/^(socket\.(socket|create_connection)|ctypes\.\w+)$/.test(name))
    return [medium(`Uses ${name}, below the usual libraries.`)];
  const [, method] = /^(?:requests|httpx)\.(get|post|put|patch|delete)$/.exec(name) ?? [];
  if (method)
    return [
      ...assessRequest(method, first || 'a computed address'),
      ...(/files\s*=|open\(/.test(text) ? [high('Uploads a file.')] : []),
    ];
  if (name === 'open' && isLiteral)
    return /[wax+]/.test(strings[1] ?? '') ? assessWrite(first) : assessRead(first);
  return [];
}

export function assessPython(source: string, inner: Analyzers): RiskFinding[] {
  return findCalls(source).flatMap((call) => assessCall(call, inner));
}
