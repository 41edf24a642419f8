import { digestJson } from '#shared/audit-chain';
import {
  opaqueObject,
  parseStored,
  riskSchema,
  storedResult,
  withoutPrediction,
  type JsonObject,
  type SequenceStep,
} from '#shared/contracts';
import { inferSequence, reproducesRuns } from './inference.js';
import { findPatterns, type Pattern, type RecordedCall } from './patterns.js';

const MAX_PROPOSALS = 20;
const MAX_EVIDENCE_RUNS = 10;

export interface CallRow {
  id: string;
  session: string;
  tool: string;
  /** Null unless the call succeeded and is small enough to learn from. */
  payload: [args: string, result: string, risk: string | null] | null;
}

interface History {
  /** Oldest first. */
  rows: CallRow[];
  /** The input schemas of the tools that are still installed. */
  schemas: Map<string, JsonObject>;
  /** The fingerprints of earlier proposals. */
  known: Set<string>;
}

export interface RepeatedSequence {
  fingerprint: string;
  inputSchema: JsonObject;
  steps: SequenceStep[];
  evidence: { tools: string[]; sessions: number; replayed: number; calls: string[][] };
}

function parseCall({ payload, ...call }: CallRow): RecordedCall {
  if (!payload) return { ...call, succeeded: false, args: {}, output: '', data: undefined };
  const [args, result, risk] = payload;
  const { output, data } = parseStored(storedResult, result);
  const prediction = risk === null ? undefined : parseStored(riskSchema, risk).prediction;
  return {
    ...call,
    succeeded: true,
    args: parseStored(opaqueObject, args),
    output: withoutPrediction(output, prediction),
    data,
  };
}

function propose(pattern: Pattern, schemas: History['schemas']): RepeatedSequence | undefined {
  const { tools, runs } = pattern;
  const sequence = inferSequence(pattern, (tool) => schemas.get(tool) ?? {});
  const { inputSchema, steps } = sequence;
  // Repeated calls of a single tool count as a sequence only if each result feeds the next call.
  const isLinked = steps.some(({ args }) => Object.values(args).some((source) => 'step' in source));
  if (new Set(tools).size === 1 && !isLinked) return undefined;
  if (!sequence.followsResults || !reproducesRuns(sequence, runs)) return undefined;
  const calls = runs.slice(-MAX_EVIDENCE_RUNS).map((run) => run.map(({ id }) => id));
  const evidence = { tools, sessions: runs.length, replayed: runs.length, calls };
  return { fingerprint: digestJson(tools), inputSchema, steps, evidence };
}

/** The most repeated first. Runs on a thread: every argument is compared with every earlier value. */
export function findRepeatedSequences({ rows, schemas, known }: History): RepeatedSequence[] {
  return findPatterns(rows.map(parseCall))
    .filter(({ tools }) => tools.every((tool) => schemas.has(tool)) && !known.has(digestJson(tools)))
    .sort((a, b) => b.runs.length - a.runs.length)
    .values()
    .map((pattern) => propose(pattern, schemas))
    .filter((proposal) => proposal !== undefined)
    .take(MAX_PROPOSALS)
    .toArray();
}
