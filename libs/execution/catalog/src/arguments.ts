import { LRUCache } from 'lru-cache';
import {
  findInexactNumber,
  INEXACT_NUMBER,
  invalid,
  KIB,
  measureMemory,
  MIB,
  Problem,
  type FieldIssue,
  type JsonObject,
} from '#shared/contracts';
import { memoize } from '#shared/dialects';
import { OverrunError, runInThread, runPaced, type JobFor } from '#platform/process';
import {
  checkValue,
  compileSchema,
  type CheckResult,
  type checkOnThread,
  type CompiledSchema,
  type Sender,
} from './schema-check.js';
import { Budget, OverBudgetError } from './validator.js';

/** About the cost of reading a request, so checks this cheap are not rationed. */
const FREE_STEPS = 300;
/** These bound what one check may do on the event loop, within its tenant's share, to some tens of milliseconds. */
const INLINE_STEPS = 30_000;
const INLINE_SCHEMA_PARTS = 100;
const INLINE_SCHEMA_CHARS = 64 * KIB;
/** A compiled schema is many times the size that the catalog's limits count. */
const MAX_COMPILED_BYTES = 128 * MIB;

const THREAD_CHECK: JobFor<typeof checkOnThread> = {
  module: 'dist/libs/execution/catalog/src/schema-check.js',
  name: 'checkOnThread',
  timeoutMs: 5000,
  isJson: true,
};

const toJson = memoize((schema) => JSON.stringify(schema));

const createCompilations = (): LRUCache<JsonObject, CompiledSchema> =>
  new LRUCache({
    maxSize: MAX_COMPILED_BYTES,
    sizeCalculation: ({ validator, normal }, schema) => validator.bytes + measureMemory([normal, schema]),
  });
/** `tooLarge` has the schemas that are too large for the event loop. */
const forArguments = { compilations: createCompilations(), tooLarge: new WeakSet<JsonObject>() };
const forResults = { compilations: createCompilations(), tooLarge: new WeakSet<JsonObject>() };

function tryCheck(
  compiled: CompiledSchema,
  value: unknown,
  sender: Sender,
  steps: number,
): CheckResult | undefined {
  try {
    return checkValue(compiled, value, sender, new Budget(steps));
  } catch (error) {
    if (error instanceof OverBudgetError || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Undefined if the check is too costly for the event loop. */
async function checkInline(
  tenantId: string,
  schema: JsonObject,
  value: unknown,
  sender: Sender,
): Promise<CheckResult | undefined> {
  const { compilations, tooLarge } = sender === 'tool' ? forResults : forArguments;
  if (tooLarge.has(schema)) return undefined;
  const known = compilations.get(schema);
  const quick = known && tryCheck(known, value, sender, FREE_STEPS);
  if (quick) return quick;
  return runPaced(tenantId, () => {
    if (tooLarge.has(schema)) return undefined;
    const isSmall = toJson(schema).length <= INLINE_SCHEMA_CHARS;
    const compiled =
      compilations.get(schema) ?? (isSmall ? compileSchema(schema, sender, INLINE_SCHEMA_PARTS) : undefined);
    if (compiled) compilations.set(schema, compiled);
    else tooLarge.add(schema);
    return compiled && tryCheck(compiled, value, sender, INLINE_STEPS);
  });
}

async function check(
  tenantId: string,
  schema: JsonObject,
  value: unknown,
  sender: Sender,
): Promise<CheckResult> {
  const checked = await checkInline(tenantId, schema, value, sender);
  if (checked) return checked;
  // The thread gets the value as JSON, in which the mark of a rounded integer would become null.
  const inexact = sender !== 'tool' && (await runPaced(tenantId, () => findInexactNumber(value)));
  if (inexact) return { issues: [{ path: inexact.join('.'), message: INEXACT_NUMBER }] };
  return runInThread(THREAD_CHECK, tenantId, { schemaJson: toJson(schema), value, sender });
}

/** The arguments as the tool will get them, with defaults filled in, or a refusal naming each bad one. */
export async function checkArguments(
  tenantId: string,
  tool: { name: string; inputSchema: JsonObject },
  given: JsonObject,
  sender: Exclude<Sender, 'tool'> = 'program',
): Promise<JsonObject> {
  try {
    const { args, issues } = await check(tenantId, tool.inputSchema, given, sender);
    if (args) return args;
    throw invalid('invalid_arguments', `Bad arguments for ${tool.name}`, issues);
  } catch (error) {
    if (!(error instanceof OverrunError)) throw error;
    throw new Problem(
      'invalid_arguments',
      `The check against the tool's schema was stopped. ${error.message}.`,
    );
  }
}

/** How a tool's result differs from its output schema. A check that cannot be finished finds nothing. */
export async function findMismatches(
  tenantId: string,
  schema: JsonObject,
  result: unknown,
): Promise<FieldIssue[]> {
  try {
    return (await check(tenantId, schema, result, 'tool')).issues;
  } catch (error) {
    if (error instanceof OverrunError || error instanceof Problem) return [];
    throw error;
  }
}
