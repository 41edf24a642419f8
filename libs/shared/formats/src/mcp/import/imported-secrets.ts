import { splitScheme, parseUrl } from '#shared/contracts';
import { replaceCredentials } from '../../credential-detection.js';

/** The hosts for the variables that well-known servers read a key from, so that those servers get only a placeholder. */
const KNOWN_HOSTS = new Map([
  ['ANTHROPIC_API_KEY', ['api.anthropic.com']],
  ['BRAVE_API_KEY', ['api.search.brave.com']],
  ['GITHUB_PERSONAL_ACCESS_TOKEN', ['api.github.com']],
  ['GITHUB_TOKEN', ['api.github.com']],
  ['GOOGLE_MAPS_API_KEY', ['maps.googleapis.com']],
  ['NOTION_TOKEN', ['api.notion.com']],
  ['OPENAI_API_KEY', ['api.openai.com']],
  ['SLACK_BOT_TOKEN', ['slack.com']],
]);

/** A shorter value may occur in other text by chance. */
const MIN_EMBEDDED_CHARS = 6;

type Texts = Record<string, string>;

export interface ImportedSecret {
  name: string;
  value: string;
  hosts: string[];
  /** The server's code gets the value, since no host is known for it. */
  expose: boolean;
  /** Where the entry has it, in words. */
  place: string;
}

function describePlace(where: string): { label: string; place: string } {
  const [part = '', label = ''] = where.split(/\.(.*)/s, 2);
  if (part === 'url') return { label: 'URL', place: 'The credential in its address' };
  if (part === 'args')
    return { label: `ARG_${Number(label) + 1}`, place: `The credential in argument ${Number(label) + 1}` };
  return { label, place: part === 'headers' ? `The header ${label}` : label };
}

/** Moves the credentials out of one server's settings, leaving `${SECRET}` in their places. */
export class SecretCollector {
  readonly secrets: ImportedSecret[] = [];

  constructor(
    private readonly connector: string,
    /** The hosts that a credential goes to, by its variable or header. None: the server's code must hold it. */
    private readonly findHosts: (label: string) => string[],
    /** Values that are credentials whatever they look like. */
    private readonly known = new Set<string>(),
  ) {}

  take<Settings extends { url?: string; args?: string[]; env?: Texts; headers?: Texts }>(
    settings: Settings,
  ): Settings {
    const clean = replaceCredentials(settings, (value, where) => this.add(value, where));
    for (const part of ['env', 'headers', 'args'] as const) {
      const texts = (clean[part] ?? {}) as Texts;
      for (const [name, text] of Object.entries(texts)) texts[name] = this.takeKnown(text, `${part}.${name}`);
    }
    // The host must stay, since it says where the credentials go.
    clean.url &&= clean.url.replace(/\/(?<=:\/\/[^/]+\/).*/s, (rest) => this.takeKnown(rest, 'url'));
    return clean;
  }

  private takeKnown(text: string, where: string): string {
    const found = [...this.known]
      .filter((value) => !/^(https?:\/\/|\/)/.test(value))
      .flatMap((value) => (where === 'url' ? [value, encodeURI(value)] : value))
      .filter((value) => text === value || (value.length >= MIN_EMBEDDED_CHARS && text.includes(value)));
    // Longest first, since one value may hold another.
    return [...new Set(found)]
      .sort((a, b) => b.length - a.length)
      .reduce((rest, value) => this.takeValue(rest, value, where), text);
  }

  /** Skips the references that are already in the text, since a secret's name may hold the value by chance. */
  private takeValue(text: string, value: string, where: string): string {
    const names = this.secrets.map(({ name }) => name).join('|');
    const parts = names ? text.split(new RegExp(String.raw`(\$\{(?:${names})\})`)) : [text];
    let reference: string | undefined;
    return parts
      .map((part, index) =>
        index % 2 ? part : part.replaceAll(value, () => (reference ??= this.add(value, where))),
      )
      .join('');
  }

  private add(given: string, where: string): string {
    const { scheme, token: value } = splitScheme(given);
    const { label, place } = describePlace(where);
    const hosts = this.findHosts(label);
    const stem = `${this.connector}_${label}`.replaceAll(/\W/g, '_');
    let name = stem;
    for (let number = 2; this.secrets.some((secret) => secret.name === name); number++)
      name = `${stem}_${number}`;
    this.secrets.push({ name, value, hosts, expose: hosts.length === 0, place });
    return `${scheme}\${${name}}`;
  }
}

/** An entry that also names an address may be for a host of its own, as with GitHub Enterprise. */
export function findKnownHosts(variable: string, texts: string[]): string[] {
  const known = KNOWN_HOSTS.get(variable);
  const named = texts.flatMap((text) => (/^https?:/i.test(text) ? (parseUrl(text)?.host ?? []) : []));
  return known ? [...new Set([...known, ...named])] : [];
}

export function describeSecret({ name, hosts, expose, place }: ImportedSecret, isRemote: boolean): string {
  const kept = `${place} is kept as the secret ${name}.`;
  if (expose) return `${kept} The server's code will see it, since no host is known for it.`;
  return `${kept} It is sent only to ${hosts.join(', ')}${isRemote ? '.' : ", and the server's code sees a placeholder."}`;
}
