import { parseEnv } from 'node:util';

export interface EnvVariable {
  name: string;
  value: string;
  /** Why programs differ on what the value is. */
  ambiguity?: string;
}

const ASSIGNMENT =
  /^[ \t]*(?:export +)?(?<name>[\w.-]+)[ \t]*=(?:[ \t]*(?<quoted>(?<quote>["'`])[^]*?\k<quote>))?(?<rest>.*)/gm;

function findAmbiguity({
  quoted,
  quote = '',
  rest = '',
}: Record<string, string | undefined>): string | undefined {
  if (quoted) {
    const isComment = /^(\s+#|\s*$)/.test(rest) || (rest.startsWith('#') && !rest.includes(quote));
    const isCut = !isComment || /[^\\](\\\\)*\\"$/.test(quoted);
    return isCut ? 'it has an escaped quote, or text after its closing quote' : undefined;
  }
  if (/^\s*["'`]/.test(rest)) return 'its quote is never closed';
  return /^[^#]*[^\s#]#/.test(rest) ? 'its # may start a comment or be part of it' : undefined;
}

export function parseEnvFile(given: string): EnvVariable[] {
  const text = given.replace(/\r\n?/g, '\n');
  const ambiguities = new Map(
    text.matchAll(ASSIGNMENT).map(({ groups = {} }) => [groups.name, findAmbiguity(groups)]),
  );
  return Object.entries(parseEnv(text)).map(([name, value = '']) => ({
    name,
    value,
    ambiguity: ambiguities.get(name),
  }));
}
