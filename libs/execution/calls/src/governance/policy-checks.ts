import type { CatalogTool } from '#execution/catalog';
import {
  asObject,
  compileToolGlob,
  higherTier,
  isAbove,
  isMisspelling,
  normalizedToolNames,
  roleSchema,
  TIERS,
  unknownNameWarning,
  type JsonObject,
  type Policy,
  type Rule,
  type ToolRef,
} from '#shared/contracts';
import { checkHostPatterns } from '#platform/egress';
import { findCallPermissions, hasMethod, hasPath, type PolicyEvaluator } from '#security/policy';

const MAX_COMPARED_NAMES = 10_000;

const STRING_LITERAL = /"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?/g;
const FIELD = String.raw`(?<![\w.])(?<field>(?:tool|key)\.\w+|path)`;
/** A field and the literals that it is compared with, in a condition whose literals are replaced by their numbers. */
const COMPARISONS = [
  String.raw`${FIELD} ?(?:[=!]=|in) ?(?<literals>"\d+"|\[[\d", ]*\])(?! ?[.+[])`,
  String.raw`(?<![\w+] ?)(?<literals>"\d+") ?[=!]= ?${FIELD}(?!\w| ?[.+[])`,
  String.raw`(?<![\w.])(?<field>path)\.startsWith\( ?(?<literals>"\d+") ?\)`,
].map((pattern) => new RegExp(pattern, 'g'));
const FIELD_VALUES = new Map<string, readonly string[]>([
  ['tool.method', ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']],
  ['tool.tier', TIERS],
  ['key.maxTier', TIERS],
  ['key.role', roleSchema.options],
]);

/** The fields that are null for some tools, with the tools that have them. */
const NULLABLE_FIELDS = [
  { field: 'path', isSet: hasPath, owners: 'read_file and write_file' },
  { field: 'tool.method', isSet: hasMethod, owners: 'http_request and HTTP tools' },
];

/** A macro's own variable, as in `exists(path, ...)`, hides the field. */
const DECLARES_PATH = /\( ?path ?,/;

/** What a policy's names are looked up in. */
interface PolicyContext {
  tools: CatalogTool[];
  secretNames: string[];
  evaluator: PolicyEvaluator;
}

const isOpen = (schema: JsonObject): boolean => Boolean(schema.additionalProperties) || !schema.properties;

const hasField = ({ properties }: JsonObject, name: string): boolean =>
  Object.hasOwn(asObject(properties), name);

/** Names to suggest in place of an unknown one. Each schema is a step. */
function* listFieldNames(schemas: JsonObject[]): Generator<undefined, string[]> {
  const names = new Set<string>();
  for (const { properties } of schemas) {
    for (const name of Object.keys(asObject(properties)))
      if (names.add(name).size === MAX_COMPARED_NAMES) return [...names];
    yield undefined;
  }
  return [...names];
}

export function filterByGlob<Tool extends ToolRef>(tools: Tool[], glob: string): Tool[] {
  const matches = compileToolGlob(glob);
  return tools.filter((tool) => matches(normalizedToolNames(tool)));
}

export function describeUnknownTool(
  where: string,
  glob: string,
  tools: CatalogTool[],
  others: string[] = [],
): string {
  return unknownNameWarning(where, glob, 'installed tool', [...tools.map(({ name }) => name), ...others]);
}

/** The values that a condition compares a field with, and that the field never holds. */
function* checkComparedValues(where: string, { when = '' }: Rule, tools: CatalogTool[]): Generator<string> {
  const literals: string[] = [];
  const code = when
    .replace(STRING_LITERAL, (literal) => `"${literals.push(literal.slice(1, -1)) - 1}"`)
    .replace(/\s+/g, ' ');
  for (const { groups } of COMPARISONS.flatMap((pattern) => [...code.matchAll(pattern)])) {
    const { field = '', literals: numbers = '' } = groups ?? {};
    if (field === 'path' && DECLARES_PATH.test(code)) continue;
    const nullable = NULLABLE_FIELDS.find((known) => known.field === field);
    if (nullable && !tools.some(nullable.isSet)) {
      yield `${where}: ${field} is null for all of the rule's tools. Only ${nullable.owners} have it.`;
      continue;
    }
    const isName = field === 'tool.name';
    const values = isName ? tools.map(({ name }) => name) : FIELD_VALUES.get(field);
    for (const number of numbers.match(/(?<=")\d+/g) ?? []) {
      const value = literals[Number(number)] ?? '';
      if (value.includes('\\')) continue;
      if (field === 'path' && /^[^/]/.test(value))
        yield `${where}: "${value}" never matches path, which is absolute, as in "/data/report.txt".`;
      if (values && !values.includes(value))
        yield unknownNameWarning(
          where,
          value,
          isName ? "name of the rule's tools" : `value of ${field}`,
          values,
        );
    }
  }
}

/** The arguments that a condition reads and none of the rule's tools declares. */
function* checkCondition(
  where: string,
  { when = '' }: Rule,
  tools: CatalogTool[],
): Generator<string | undefined> {
  const code = when.replace(STRING_LITERAL, '""');
  const read = new Set(code.match(/(?<=(?<![\w.])args\.)\w+\b(?!\s*\()/g));
  if (read.size === 0 || tools.some(({ inputSchema }) => isOpen(inputSchema))) return;
  const schemas = tools.map(({ inputSchema }) => inputSchema);
  for (const name of read) {
    yield schemas.some((schema) => hasField(schema, name))
      ? undefined
      : unknownNameWarning(where, name, "argument of the rule's tools", yield* listFieldNames(schemas));
  }
}

function* checkGrants(
  where: string,
  rule: Rule,
  tools: CatalogTool[],
  secretNames: string[],
): Generator<string> {
  const grants = tools.map((tool) => findCallPermissions(tool, undefined, rule));
  if (tools.every(({ resumable }) => resumable)) {
    for (const field of [rule.hosts && 'hosts', rule.tcp?.length && 'tcp'].filter(Boolean))
      yield `${where}.${String(field)} has no effect: the rule's tools work through calls of other tools, which it does not cover. Put it on the tools that they call.`;
  } else if (rule.tcp?.length && !grants.some(({ tcp }) => tcp))
    yield `${where}.tcp has no effect: none of the rule's tools runs in a sandbox.`;
  if (rule.secrets?.length && !grants.some(({ secrets }) => secrets))
    yield `${where}.secrets has no effect: it is for shell and python_exec. A skill gets the secrets that it declares.`;
  else yield* checkSecrets(`${where}.secrets`, rule, secretNames);
}

function* checkSecrets(where: string, { secrets = [] }: Rule, stored: string[]): Generator<string> {
  for (const name of secrets.filter((secret) => !stored.includes(secret))) {
    // A reviewer reads these warnings too, and may not list the secrets.
    const similar = stored.filter((known) => isMisspelling(name, known));
    yield unknownNameWarning(where, name, 'secret that is set', similar);
  }
}

/** A glob may span tools of several tiers, so a value that tightens any of them has an effect. */
function* checkLimits(
  where: string,
  { tier, perHour }: Rule,
  tools: CatalogTool[],
  evaluator: PolicyEvaluator,
): Generator<string> {
  const tiers = [...new Set(tools.map((tool) => evaluator.baseTier(tool)))];
  if (tier && !tiers.some((base) => isAbove(tier, base)) && tiers.some((base) => isAbove(base, tier)))
    yield `${where}.tier has no effect: a rule can only raise a tier, and its tools are ${tiers.join(' or ')}.`;
  const limits = tiers.map(
    (base) => evaluator.tierRules(higherTier(base, tier ?? 'SAFE')).perHour ?? Infinity,
  );
  if (perHour && perHour >= Math.max(...limits) && perHour > Math.min(...limits))
    yield `${where}.perHour has no effect: a rule can only lower a limit, and its tools' tiers allow at most ${Math.max(...limits)}.`;
}

function* checkRules(
  rules: Rule[],
  { tools, secretNames, evaluator }: PolicyContext,
): Generator<string | undefined> {
  const decidedBy = new Map<CatalogTool, number>();
  for (const [index, rule] of rules.entries()) {
    const matched = filterByGlob(tools, rule.tool);
    const [first] = matched;
    if (!first) yield describeUnknownTool(`rules[${index}].tool`, rule.tool, tools);
    else if (matched.every((tool) => decidedBy.has(tool)))
      yield `rules[${index}] is never reached: earlier rules with no condition, such as rules[${decidedBy.get(first) ?? 0}], match all of its tools.`;
    else {
      yield* checkCondition(`rules[${index}].when`, rule, matched);
      yield* checkComparedValues(`rules[${index}].when`, rule, matched);
      yield* checkGrants(`rules[${index}]`, rule, matched, secretNames);
      yield* checkLimits(`rules[${index}]`, rule, matched, evaluator);
    }
    yield* checkHostPatterns(`rules[${index}].hosts`, rule.hosts);
    for (const tool of rule.when === undefined ? matched : [])
      if (!decidedBy.has(tool)) decidedBy.set(tool, index);
    yield undefined;
  }
}

/** Follows an `args.` path through the tools' schemas. Results have no schema to check a path against. */
function* checkRedactPath(
  where: string,
  path: string,
  tools: CatalogTool[],
): Generator<undefined, string | undefined> {
  const [root, ...names] = path.split(/[.[\]]+/).filter(Boolean);
  if (root !== 'args') return undefined;
  let schemas = tools.map(({ inputSchema }) => inputSchema);
  let mayBeUndeclared = false;
  for (const name of names) {
    if (/^(\*|\d+)$/.test(name)) return undefined;
    mayBeUndeclared ||= schemas.some(isOpen);
    const parents = schemas;
    schemas = parents
      .filter((parent) => hasField(parent, name))
      .map(({ properties }) => asObject(asObject(properties)[name]));
    yield undefined;
    if (schemas.length > 0) continue;
    const declared = yield* listFieldNames(parents);
    if (mayBeUndeclared && !declared.some((field) => isMisspelling(name, field))) return undefined;
    return unknownNameWarning(where, name, 'argument of an installed tool', declared);
  }
  return undefined;
}

/** A step for each part of the policy, with its warning if it has one. */
export function* checkPolicy(
  { rules, redact }: Policy,
  context: PolicyContext,
): Generator<string | undefined> {
  yield* checkRules(rules, context);
  for (const [index, path] of (redact?.paths ?? []).entries())
    yield yield* checkRedactPath(`redact.paths[${index}]`, path, context.tools);
}
