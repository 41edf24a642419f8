import { posix } from 'node:path';
import { parse, type Command, type SyntaxNode } from 'unbash';
import { MIB } from '#contracts';
import type { Readers } from './assess.js';
import { high, medium, WORKSPACE, writingOf, type Finding } from './findings.js';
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

/** Every node in source order, through substitutions and here-documents. */
function nodesIn(root: SyntaxNode): SyntaxNode[] {
  const nodes = new Set<SyntaxNode>();
  const visit = (value: unknown): void => {
    if (Array.isArray(value)) value.forEach(visit);
    else if (typeof value === 'object' && value !== null && !nodes.has(value as SyntaxNode)) {
      nodes.add(value as SyntaxNode);
      for (const field of CHILD_FIELDS) visit((value as Record<string, unknown>)[field]);
    }
  };
  visit(root);
  return [...nodes];
}

function invocationOf({ name, args }: Command): Invocation {
  return unwrap([name?.value ?? '', ...args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text))]);
}

function programsIn(node: SyntaxNode): string[] {
  return nodesIn(node).flatMap((inner) => (inner.type === 'Command' ? invocationOf(inner).program : []));
}

/** The program text that a command is fed by a here-document or here-string. */
function inputOf({ redirects }: Command): string | undefined {
  const redirect = redirects.find(({ type }) => type !== 'Redirect');
  return redirect?.type === 'HereDoc' ? redirect.body.text : redirect?.target?.value;
}

function readsProgramFromPipe(node: SyntaxNode): boolean {
  if (node.type !== 'Command') return false;
  const { program, args } = invocationOf(node);
  return INTERPRETERS.test(program) && (args.includes('-s') || args.every((arg) => arg.startsWith('-')));
}

export function shellFindings(source: string, inner: Readers): Finding[] {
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

  for (const node of nodesIn(script)) {
    if (node.type === 'Assignment' && node.value.type === 'Word') {
      variables.set(node.name, /^(\$\(|`)mktemp\b/.test(node.value.value) ? '/tmp/made' : node.value.value);
    } else if (node.type === 'Redirect' && node.operator.includes('>') && node.target) {
      findings.push(...writingOf(node.target.value));
    } else if (node.type === 'Pipeline' && node.commands.slice(1).some(readsProgramFromPipe)) {
      findings.push(high('Pipes text into an interpreter, so what it runs cannot be inspected.'));
    } else if (node.type === 'Function') {
      const forks = nodesIn(node.body).some(
        (part) => part.type === 'Pipeline' || (part.type === 'Statement' && part.background),
      );
      if (forks && programsIn(node.body).includes(node.name.value))
        findings.push(high('Looks like a fork bomb.'));
    } else if (node.type === 'Command') {
      const written = invocationOf(node);
      const invocation = unwrap([written.program, ...written.args].map(expand), written.wrappers);
      if (invocation.program === 'cd') folder = posix.resolve(folder, invocation.args[0] ?? WORKSPACE);
      const runsText =
        INTERPRETERS.test(invocation.program) || ['eval', 'source', '.'].includes(invocation.program);
      if (runsText && programsIn(node).some((program) => FETCHERS.includes(program)))
        findings.push(high('Runs downloaded or decoded code.'));
      findings.push(...programFindings(invocation, { folder, input: inputOf(node), inner }));
    }
  }
  return findings;
}
