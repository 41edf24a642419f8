import type { ErrorObject } from 'ajv/dist/2020.js';
import { parse } from 'secure-json-parse';
import {
  FILE_SOURCES,
  fileReferenceSchema,
  findInexactNumber,
  isJsonObject,
  isOfType,
  asArray,
  asObject,
  markRoundedIntegers,
  MAX_LONG_KEYS,
  measureJson,
  type JsonObject,
} from '#shared/contracts';
import type { Defaults } from './defaults.js';
import type { Budget } from './validator.js';

const MAX_QUOTED_DEPTH = 64;
const LEAVE_OUT = Symbol('leave out');

/** A value that the schema refuses, and what the schema would have taken there. */
interface RefusedValue {
  value: unknown;
  holder: JsonObject;
  name: string;
  /** From every alternative. */
  types: string[];
  allowed: unknown[][];
  /** The error is in a part of the value, so the value has a type that the schema takes. */
  hasBadPart: boolean;
}

/** Returns the intended value, `LEAVE_OUT`, or undefined if the repair does not apply. */
type Repair = (refused: RefusedValue, defaults: Defaults) => unknown;

export function splitPath(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function parseQuoted(text: string): unknown {
  // Most text is not JSON, and a throw is slow.
  if (!/^\s*([[{\d-]|(true|false)\s*$)/i.test(text)) return undefined;
  const { deepest, longKeys } = measureJson(text);
  if (deepest > MAX_QUOTED_DEPTH || longKeys > MAX_LONG_KEYS) return undefined;
  try {
    const value: unknown = parse(/^\s*[tf]/i.test(text) ? text.toLowerCase() : markRoundedIntegers(text));
    return findInexactNumber(value) ? undefined : value;
  } catch {
    return undefined;
  }
}

/** `"5"` for 5, and JSON inside a string. */
const unquote: Repair = ({ value, types, allowed }) => {
  const meant = typeof value === 'string' ? parseQuoted(value) : undefined;
  if (meant === undefined) return undefined;
  const isWanted =
    types.some((type) => isOfType(type, meant)) || allowed.some((values) => values.includes(meant));
  return isWanted ? meant : undefined;
};

const dropDefault: Repair = ({ holder, name }, defaults) =>
  defaults.isDefault(holder, name) ? LEAVE_OUT : undefined;

const dropNull: Repair = ({ value, holder }) =>
  value === null && isJsonObject(holder) ? LEAVE_OUT : undefined;

/** Models that must fill every field write these for "none". */
const dropBlank: Repair = ({ value, holder, types, allowed }) => {
  const isBlank = typeof value === 'string' && /^(|null|None|undefined)$/.test(value);
  return isBlank && isJsonObject(holder) && types.length + allowed.length > 0 ? LEAVE_OUT : undefined;
};

const matchCase: Repair = ({ value, allowed }) => {
  if (typeof value !== 'string') return undefined;
  const wanted = value.trim().toLowerCase();
  const isMatch = (item: unknown): boolean =>
    typeof item === 'string' && item.length === wanted.length && item.toLowerCase() === wanted;
  const matches = allowed.flatMap((values) => values.filter(isMatch));
  return new Set(matches).size === 1 && matches[0] !== value ? matches[0] : undefined;
};

/** A fraction is left alone, because parsing has lost how it was written: version 3.10 would become "3.1". */
const quote: Repair = ({ value, types, hasBadPart }) => {
  const isExact = typeof value === 'boolean' || Number.isSafeInteger(value);
  const isJson =
    typeof value === 'object' &&
    value !== null &&
    !hasBadPart &&
    types.every((type) => ['string', 'null'].includes(type));
  return types.includes('string') && (isExact || isJson) && !findInexactNumber(value)
    ? JSON.stringify(value)
    : undefined;
};

/** Text with a comma or a bracket may be a list written another way, so it is not taken for one item. */
const wrapInList: Repair = ({ value, holder, types, hasBadPart }) => {
  const isOneItem =
    value !== null && !Array.isArray(value) && !(typeof value === 'string' && /[,[\n]/.test(value));
  return types.includes('array') && isOneItem && !hasBadPart && isJsonObject(holder) ? [value] : undefined;
};

/** A program's wrong type is a bug to report, so programs get only the repairs that cannot hide a bug. */
const REPAIRS = [unquote, dropDefault, dropNull];
const MODEL_REPAIRS = [...REPAIRS, dropBlank, matchCase, quote, wrapInList];

function takesFile(schema: unknown, budget: Budget): boolean {
  budget.spend(5);
  const { properties, items, anyOf } = asObject(schema);
  return (
    FILE_SOURCES.every((source) => source in asObject(properties)) ||
    [...asArray(anyOf), ...(items ? [items] : [])].some((part) => takesFile(part, budget))
  );
}

/**
 * Models write an object as JSON text where text is allowed too. No schema refuses that for a file, whose
 * reference would then be sent as its content.
 */
export function unquoteFiles(args: JsonObject, { properties }: JsonObject, budget: Budget): void {
  const unquoteFile = (value: unknown): unknown => {
    if (typeof value !== 'string' || !value.startsWith('{')) return value;
    budget.spend(50 + value.length / 5);
    const file = fileReferenceSchema.safeParse(parseQuoted(value)).data;
    return file && FILE_SOURCES.some((source) => file[source]) ? file : value;
  };
  for (const [name, value] of Object.entries(args)) {
    if (takesFile(asObject(properties)[name], budget))
      args[name] = Array.isArray(value) ? value.map(unquoteFile) : unquoteFile(value);
  }
}

/** The refused values and the values that hold them, by pointer. */
function collectRefused(args: JsonObject, errors: ErrorObject[], budget: Budget): RefusedValue[] {
  const found = new Map<string, RefusedValue>();
  const find = (pointer: string): RefusedValue => {
    let refused = found.get(pointer);
    if (refused) return refused;
    budget.spend(10 + pointer.length / 10);
    const cut = pointer.lastIndexOf('/');
    const parent = cut > 0 ? Object.assign(find(pointer.slice(0, cut)), { hasBadPart: true }) : undefined;
    const holder = (parent?.value ?? args) as JsonObject;
    const [name = ''] = splitPath(pointer.slice(cut));
    refused = { value: holder[name], holder, name, types: [], allowed: [], hasBadPart: false };
    found.set(pointer, refused);
    return refused;
  };
  for (const { instancePath, keyword, params, propertyName } of errors) {
    const { type, allowedValue, allowedValues, additionalProperty } = params as JsonObject;
    if (typeof additionalProperty === 'string')
      find(`${instancePath}/${additionalProperty.replaceAll('~', '~0').replaceAll('/', '~1')}`);
    if (!instancePath || propertyName !== undefined) continue;
    const refused = find(instancePath);
    if (keyword === 'type') refused.types.push(...([type].flat() as string[]));
    if (keyword === 'required') refused.hasBadPart = true;
    if (keyword === 'const') refused.allowed.push([allowedValue]);
    if (keyword === 'enum') refused.allowed.push(asArray(allowedValues));
  }
  return [...found.values()];
}

/**
 * Repairs the arguments in place, and returns whether anything changed. Applies a single kind of repair per
 * pass, the safest first, because repairing one alternative of an `anyOf` clears the errors of the others.
 */
export function repairArguments(
  args: JsonObject,
  errors: ErrorObject[],
  { defaults, budget, isFromModel }: { defaults: Defaults; budget: Budget; isFromModel: boolean },
): boolean {
  const refusedValues = collectRefused(args, errors, budget);
  for (const repair of isFromModel ? MODEL_REPAIRS : REPAIRS) {
    let hasRepaired = false;
    for (const refused of refusedValues) {
      const { value, holder, name, allowed } = refused;
      budget.spend(typeof value === 'string' ? 50 + value.length / 5 : 5);
      for (const values of allowed) budget.spend(values.length);
      const meant = repair(refused, defaults);
      if (meant === undefined) continue;
      if (meant === LEAVE_OUT) Reflect.deleteProperty(holder, name);
      else holder[name] = meant;
      hasRepaired = true;
    }
    if (hasRepaired) return true;
  }
  return false;
}
