import { hash } from 'node:crypto';
import type { CatalogTool } from '#execution/catalog';
import { mapPaced } from '#platform/process';
import type { Skill } from '#shared/contracts';

const OWN_SCHEMES = /^(skill|skillyard):/;
const MAX_PREFIXES = 200;
/** V8 hashes a string of over 16,383 characters by its length alone, so a set of such strings is quadratic. */
const MAX_KEY_CHARS = 8192;

interface KnownResources {
  /** `toKey` of each address and template. */
  keys: Set<string>;
  /** The schemes of its addresses, and its templates up to their first variable. */
  prefixes: string[];
}

const knownBySkill = new WeakMap<Skill, KnownResources>();

interface Route {
  reader: CatalogTool;
  skill: Skill;
  known: KnownResources;
}

const toKey = (uri: string): string => (uri.length > MAX_KEY_CHARS ? `\0${hash('sha256', uri)}` : uri);

async function indexResources(tenantId: string, skill: Skill): Promise<KnownResources> {
  const templates = (skill.resourceTemplates ?? []).map(({ uriTemplate }) => uriTemplate);
  const uris = [...(skill.resources ?? []).map(({ uri }) => uri), ...templates];
  const [keys, prefixes] = [new Set<string>(), new Set<string>()];
  const addPrefix = (prefix = ''): void => {
    if (prefixes.size < MAX_PREFIXES) prefixes.add(prefix.slice(0, MAX_KEY_CHARS));
  };
  await mapPaced(tenantId, uris, (uri) => {
    keys.add(toKey(uri));
    addPrefix(uri.slice(0, uri.indexOf(':') + 1));
  });
  await mapPaced(tenantId, templates, (template) => addPrefix(template.split('{', 1)[0]));
  const known = { keys, prefixes: [...prefixes] };
  knownBySkill.set(skill, known);
  return known;
}

function scoreMatch({ keys, prefixes }: KnownResources, uri: string, key: string): number {
  if (keys.has(key)) return Infinity;
  return Math.max(0, ...prefixes.filter((prefix) => uri.startsWith(prefix)).map(({ length }) => length));
}

/** A URI scheme may hold no underscore. */
const toPrefix = ({ name }: Skill): string => `mcp-${name.toLowerCase().replaceAll('_', '-')}+`;

/**
 * Which of a key's connectors an address belongs to. An address stays as its server gave it, unless it would then
 * lead to another connector; such an address is prefixed with its connector's name.
 */
export class ResourceRoutes {
  private constructor(private readonly routes: Route[]) {}

  /** `readers` are the connectors' `resources/read` tools. */
  static async create(tenantId: string, readers: CatalogTool[]): Promise<ResourceRoutes> {
    const routes: Route[] = [];
    for (const reader of readers) {
      const skill = reader.source?.skill;
      if (skill)
        routes.push({
          reader,
          skill,
          known: knownBySkill.get(skill) ?? (await indexResources(tenantId, skill)),
        });
    }
    return new ResourceRoutes(routes);
  }

  get skills(): Skill[] {
    return this.routes.map(({ skill }) => skill);
  }

  /** The tool that reads an address, and the address as its server knows it. */
  resolve(uri: string): { reader: CatalogTool; skill: Skill; uri: string } | undefined {
    const named = this.routes.find(({ skill }) => uri.startsWith(toPrefix(skill)));
    if (named) return { ...named, uri: uri.slice(toPrefix(named.skill).length) };
    if (OWN_SCHEMES.test(uri)) return undefined;
    const key = toKey(uri);
    const [best] = this.routes
      .map((route) => ({ route, score: scoreMatch(route.known, uri, key) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => (a.score === b.score ? 0 : b.score - a.score));
    return best && { ...best.route, uri };
  }

  /** An address that a connector's server gave, as clients must write it. */
  publish(skill: Skill, uri: string): string {
    const isReadable = this.routes.some((route) => route.skill.name === skill.name);
    const route = this.resolve(uri);
    return !isReadable || (route?.skill.name === skill.name && route.uri === uri)
      ? uri
      : toPrefix(skill) + uri;
  }
}
