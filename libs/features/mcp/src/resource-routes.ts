import type { CatalogTool } from '#execution/catalog';
import { mapPaced } from '#platform/process';
import type { Skill } from '#shared/contracts';

const OWN_SCHEMES = /^(skill|skillyard):/;
const MAX_PREFIXES = 200;

interface KnownResources {
  uris: Set<string>;
  /** The schemes of its addresses, and its templates up to their first variable. */
  prefixes: string[];
}

const knownBySkill = new WeakMap<Skill, KnownResources>();

function listKnown(skill: Skill): KnownResources {
  let known = knownBySkill.get(skill);
  if (!known) {
    const templates = (skill.resourceTemplates ?? []).map(({ uriTemplate }) => uriTemplate);
    const uris = [...(skill.resources ?? []).map(({ uri }) => uri), ...templates];
    const schemes = uris.map((uri) => uri.slice(0, uri.indexOf(':') + 1));
    const prefixes = new Set([...schemes, ...templates.map((template) => template.split('{')[0] ?? '')]);
    known = { uris: new Set(uris), prefixes: [...prefixes].slice(0, MAX_PREFIXES) };
    knownBySkill.set(skill, known);
  }
  return known;
}

function scoreMatch(skill: Skill, uri: string): number {
  const { uris, prefixes } = listKnown(skill);
  if (uris.has(uri)) return Infinity;
  return Math.max(0, ...prefixes.filter((prefix) => uri.startsWith(prefix)).map(({ length }) => length));
}

/** A URI scheme may hold no underscore. */
const toPrefix = ({ name }: Skill): string => `mcp-${name.toLowerCase().replaceAll('_', '-')}+`;

/**
 * Which of a key's connectors an address belongs to. An address stays as its server gave it, unless it would then
 * lead to another connector; such an address is prefixed with its connector's name.
 */
export class ResourceRoutes {
  private readonly routes: { reader: CatalogTool; skill: Skill }[];

  /** `readers` are the connectors' `resources/read` tools. */
  private constructor(readers: CatalogTool[]) {
    this.routes = readers.flatMap((reader) => (reader.source ? { reader, skill: reader.source.skill } : []));
  }

  /** Indexes each connector's addresses within the tenant's share, which the first lookup would do in one step. */
  static async create(tenantId: string, readers: CatalogTool[]): Promise<ResourceRoutes> {
    const routes = new ResourceRoutes(readers);
    await mapPaced(tenantId, routes.skills, listKnown);
    return routes;
  }

  get skills(): Skill[] {
    return this.routes.map(({ skill }) => skill);
  }

  /** The tool that reads an address, and the address as its server knows it. */
  resolve(uri: string): { reader: CatalogTool; skill: Skill; uri: string } | undefined {
    const named = this.routes.find(({ skill }) => uri.startsWith(toPrefix(skill)));
    if (named) return { ...named, uri: uri.slice(toPrefix(named.skill).length) };
    if (OWN_SCHEMES.test(uri)) return undefined;
    const [best] = this.routes
      .map((route) => ({ route, score: scoreMatch(route.skill, uri) }))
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
