import {
  findInexactNumber,
  isJsonObject,
  asArray,
  asObject,
  Problem,
  resolveRef,
  MIB,
  type JsonObject,
} from '#shared/contracts';
import type { Budget } from './validator.js';

const MAX_FILLED_CHARS = MIB;
/** A recursive type may be its own property's default. */
const MAX_DEFAULTS_IN_DEFAULTS = 3;

/** Fills a schema's defaults into one call's arguments, and takes back any that the schema itself refuses. */
export class Defaults {
  private readonly filled = new Map<object, Set<string>>();
  private room = MAX_FILLED_CHARS;

  constructor(
    private readonly root: JsonObject,
    private readonly budget: Budget,
  ) {}

  /** Each default is filled in once, so a removed default stays out. */
  fill(value: unknown, schema = this.root, nesting = 0): void {
    this.budget.spend(1);
    if (typeof value !== 'object' || value === null) return;
    if (isJsonObject(value)) this.fillProperties(value, schema, nesting);
    else this.fillItems(asArray(value), schema, nesting);
    for (const part of asArray(schema.allOf)) this.fill(value, asObject(part), nesting);
    if (typeof schema.$ref !== 'string') return;
    this.budget.spend(schema.$ref.length);
    this.fill(value, resolveRef(this.root, schema.$ref), nesting);
  }

  isDefault(holder: object, name: string): boolean {
    return this.filled.get(holder)?.has(name) ?? false;
  }

  private fillItems(items: unknown[], schema: JsonObject, nesting: number): void {
    const places = asArray(schema.prefixItems);
    for (const [index, item] of items.entries())
      this.fill(item, asObject(places[index] ?? schema.items), nesting);
  }

  private fillProperties(holder: JsonObject, schema: JsonObject, nesting: number): void {
    for (const [name, property] of Object.entries(asObject(schema.properties)) as [string, JsonObject][]) {
      this.budget.spend(1);
      const isMissing = name !== '__proto__' && !Object.hasOwn(holder, name) && !this.isDefault(holder, name);
      if (isMissing && 'default' in property && nesting < MAX_DEFAULTS_IN_DEFAULTS)
        this.insert(holder, name, property.default);
      if (Object.hasOwn(holder, name))
        this.fill(holder[name], property, nesting + Number(this.isDefault(holder, name)));
    }
  }

  private insert(holder: JsonObject, name: string, value: unknown): void {
    const json = JSON.stringify(value);
    this.budget.spend(5 + json.length / 5);
    // A number that was rounded when the schema was parsed is not the default that its author wrote.
    if (findInexactNumber(value)) return;
    this.room -= name.length + json.length;
    if (this.room < 0)
      throw new Problem(
        'invalid_arguments',
        `The tool's defaults would add over ${MAX_FILLED_CHARS} characters.`,
      );
    holder[name] = JSON.parse(json);
    this.filled.set(holder, (this.filled.get(holder) ?? new Set<string>()).add(name));
  }
}
