import { hostPatternSchema, Problem, SKILL_NAME, type Bundle } from '#shared/contracts';

/** A refusal that names the file, the line where it is known, and the cause. */
export function badFile(file: string, cause: string, line?: number): Problem {
  return new Problem('invalid_skill', `${file}${line ? `:${line}` : ''}: ${cause}`, { file, line });
}

export function decodeText(content: Uint8Array): string {
  return new TextDecoder().decode(content);
}

export interface File {
  path: string;
  content: Uint8Array;
}

/** Finds a file by its path, in whatever letter case it was saved. */
export function findFile(files: Bundle, wanted: string): File | undefined {
  const path = files.has(wanted)
    ? wanted
    : [...files.keys()].find((path) => path.toLowerCase() === wanted.toLowerCase());
  const content = path === undefined ? undefined : files.get(path);
  return path !== undefined && content ? { path, content } : undefined;
}

export function filterFiles(files: Bundle, pattern: RegExp): File[] {
  return [...files].filter(([path]) => pattern.test(path)).map(([path, content]) => ({ path, content }));
}

/** The host of a URL or URL template, as a host pattern. Undefined if the caller picks the host freely. */
export function parseHost(url: string): string | undefined {
  const authority = /^https?:\/\/(?:[^/?#@]*@)?([^/?#]+)/i.exec(url)?.[1]?.toLowerCase() ?? '';
  const host = authority
    .replace(/^\$?\{[^{}]*\}(?=\.[^.]+\.)/, '*')
    .replace(/(?<=\w):?\$?\{[^{}]*\}$|[.:]$/, '');
  return hostPatternSchema.safeParse(host).success ? host : undefined;
}

/** As many as a secret can be bound to. */
export const MAX_HOSTS = 100;

export function parseHosts(urls: string[]): string[] {
  return [...new Set(urls.flatMap((url) => parseHost(url) ?? []))].slice(0, MAX_HOSTS);
}

const MAX_URLS = 2000;

/** The hosts of the URLs that are written in some files. */
export function findHosts(files: File[]): string[] {
  const urls = files.flatMap(
    ({ content }) => decodeText(content).match(/https?:\/\/[\w.:@${}-]{1,300}/gi) ?? [],
  );
  return parseHosts([...new Set(urls)].slice(0, MAX_URLS));
}

/** A usable skill name from free text, if any of it can be kept. */
export function toSkillName(text: string | undefined): string | undefined {
  if (text === undefined || SKILL_NAME.test(text)) return text;
  return text.slice(0, 128).toLowerCase().match(/\w+/g)?.join('-');
}
