import { posix } from 'node:path';
import { parse, type Command, type SyntaxNode } from 'unbash';
import { MIB } from '#shared/contracts';
import type { Analyzers } from './assess.js';
import { high, medium, WORKSPACE, assessWrite, type RiskFinding } from './findings.js';
import { INTERPRETERS, programFindings, unwrap, type Invocation } from './programs.js';

const MAX_EXPANDED_CHARS = MIB;
const FETCHERS = ['curl', 'wget', 'base64', 'xxd'];
const CHILD_FIELDS = [
  ...[
    'commands',
    'command',
    'name',
    'prefix',
    'suffix',
    'redirects',
    'target',
    'parts',
    'script',
    'value',
    'elements',
  ],
  ...[
    'clause',
    'then',
    'elif',
    'else',
    'body',
    'wordlist',
    'word',
    'items',
    'expression',
    'operation',
    'operand',
    'operands',
    'left',
    'right',
  ],
];

/** A `cd` inside these nodes ends with the node. */
const SUBSHELLS = ['Subshell', 'CommandExpansion', 'ProcessSubstitution', 'Pipeline', 'Coproc'];
/** A `cd` inside these nodes may or may not have happened. */
const BRANCHES = ['If', 'Case', 'While', 'For', 'ArithmeticFor', 'Select', 'Function'];

/** Visits every node in source order, through substitutions and here-documents. */
function walk(root: SyntaxNode, visit: (node: SyntaxNode, visitChildren: () => void) => void): void {
  const seen = new Set<unknown>();
  const enter = (value: unknown): void => {
    if (Array.isArray(value)) value.forEach(enter);
    else if (typeof value === 'object' && value !== null && !seen.has(value)) {
      seen.add(value);
      visit(value as SyntaxNode, () => {
        for (const field of CHILD_FIELDS) enter((value as Record<string, unknown>)[field]);
      });
    }
  };
  enter(root);
}

function listNodes(root: SyntaxNode): SyntaxNode[] {
  const nodes: SyntaxNode[] = [];
  walk(root, (node, visitChildren) => {
    nodes.push(node);
    visitChildren();
  });
  return nodes;
}

/** The working folder after a command. If unknown, the workspace is assumed, where a deletion matters most. */
function findFolderAfter({ program, args }: Invocation, folder: string): string {
  if (!['cd', 'pushd', 'popd'].includes(program)) return folder;
  const target = args.find((arg) => !/^[-+]/.test(arg));
  return target === undefined || /^~|[$`]/.test(target) ? WORKSPACE : posix.resolve(folder, target);
}

function toInvocation({ name, args }: Command): Invocation {
  return unwrap([name?.value ?? '', ...args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text))]);
}

function listPrograms(node: SyntaxNode): string[] {
  return listNodes(node).flatMap((inner) => (inner.type === 'Command' ? toInvocation(inner).program : []));
}

/** The program text that a command is fed by a here-document or here-string. */
function readStdin({ redirects }: Command): string | undefined {
  const redirect = redirects.find(({ type }) => type !== 'Redirect');
  return redirect?.type === 'HereDoc' ? redirect.body.text : redirect?.target?.value;
}

function readsProgramFromPipe(node: SyntaxNode): boolean {
  if (node.type !== 'Command') return false;
  const { program, args } = toInvocation(node);
  return INTERPRETERS.test(program) && (args.includes('-s') || args.every((arg) => arg.startsWith('-')));
}

export function assessShell(source: string, inner: Analyzers): RiskFinding[] {
  const script = parse(source);
  const findings = script.errors?.length
    ? [medium('It does not parse as shell, so part of it was not inspected.')]
    : [];
  const variables = new Map<string, string>();
  let expandedChars = 0;
  const expand = (word: string): string =>
    word.replace(/\$\{?(\w+)\}?/g, (whole, name: string) => {
      const value = variables.get(name) ?? whole;
      expandedChars += value.length;
      if (expandedChars > MAX_EXPANDED_CHARS) throw new RangeError('Its variables expand too far');
      return value;
    });
  let folder = WORKSPACE;

  walk(script, (node, visitChildren) => {
    const before = folder;
    let invocation: Invocation | undefined;
    if (node.type === 'Assignment' && node.value.type === 'Word') {
      variables.set(node.name, /^(\$\(|`)mktemp\b/.test(node.value.value) ? '/tmp/made' : node.value.value);
    } else if (node.type === 'Redirect' && node.operator.includes('>') && node.target) {
      findings.push(...assessWrite(node.target.value));
    } else if (node.type === 'Pipeline' && node.commands.slice(1).some(readsProgramFromPipe)) {
      findings.push(high('Pipes text into an interpreter, so what it runs cannot be inspected.'));
    } else if (node.type === 'Function') {
      const forks = listNodes(node.body).some(
        (part) => part.type === 'Pipeline' || (part.type === 'Statement' && part.background),
      );
      if (forks && listPrograms(node.body).includes(node.name.value))
        findings.push(high('Looks like a fork bomb.'));
    } else if (node.type === 'Command') {
      const written = toInvocation(node);
      invocation = unwrap([written.program, ...written.args].map(expand), written.wrappers);
      const runsText =
        INTERPRETERS.test(invocation.program) || ['eval', 'source', '.'].includes(invocation.program);
      if (runsText && listPrograms(node).some((program) => FETCHERS.includes(program)))
        findings.push(high('Runs downloaded or decoded code.'));
      findings.push(...programFindings(invocation, { folder, input: readStdin(node), inner }));
    }
    visitChildren();
    if (invocation) folder = findFolderAfter(invocation, before);
    else if (SUBSHELLS.includes(node.type) || (node.type === 'Statement' && node.background)) folder = before;
    else if (BRANCHES.includes(node.type) && folder !== before) folder = WORKSPACE;
  });
  return findings;
}
