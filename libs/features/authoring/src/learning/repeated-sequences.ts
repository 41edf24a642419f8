import { digestJson } from '#shared/audit-chain';
import {
  opaqueObject,
  parseStored,
  riskSchema,
  storedResult,
  withoutPrediction,
  type SequenceStep,
} from '#shared/contracts';
import { inferSequence, reproducesRuns } from './inference.js';
import type { Parameter } from './parameters.js';
import { findPatterns, type Pattern, type RecordedCall } from './patterns.js';

const MAX_PROPOSALS = 20;
const MAX_EVIDENCE_RUNS = 10;

export interface CallRow {
  id: string;
  session: string;
  tool: string;
  /** These three are JSON, and null unless the call succeeded and is small enough to learn from. */
  args: string | null;
  result: string | null;
  prediction: string | null;
}

interface History {
  /** Oldest first. */
  rows: CallRow[];
  /** The tools that are still installed. */
  installed: Set<string>;
  /** The fingerprints of earlier proposals. */
  known: Set<string>;
}

export interface RepeatedSequence {
  fingerprint: string;
  parameters: Parameter[];
  steps: SequenceStep[];
  evidence: { tools: string[]; sessions: number; replayed: number; calls: string[][] };
}

function parseCall({ args, result, prediction, ...call }: CallRow): RecordedCall {
  if (args === null || result === null)
    return { ...call, succeeded: false, args: {}, output: '', data: undefined };
  const { output, data } = parseStored(storedResult, result);
  return {
    ...call,
    succeeded: true,
    args: parseStored(opaqueObject, args),
    output: withoutPrediction(
      output,
      prediction === null ? undefined : parseStored(riskSchema.shape.prediction, prediction),
    ),
    data,
  };
}

function propose(pattern: Pattern): RepeatedSequence | undefined {
  const { tools, runs } = pattern;
  const sequence = inferSequence(pattern);
  const { parameters, steps } = sequence;
  // Repeated calls of a single tool count as a sequence only if each result feeds the next call.
  const isLinked = steps.some(({ args }) => Object.values(args).some((source) => 'step' in source));
  if (new Set(tools).size === 1 && !isLinked) return undefined;
  if (!sequence.followsResults || !reproducesRuns(sequence, runs)) return undefined;
  const calls = runs.slice(-MAX_EVIDENCE_RUNS).map((run) => run.map(({ id }) => id));
  const evidence = { tools, sessions: runs.length, replayed: runs.length, calls };
  return { fingerprint: digestJson(tools), parameters, steps, evidence };
}

/**
 * Each `RepeatedSequence` as JSON, which crosses threads faster, the most repeated first. Runs on a thread: every
 * argument is compared with every earlier value.
 */
export function findRepeatedSequences({ rows, installed, known }: History): string[] {
  return findPatterns(rows.map(parseCall))
    .filter(({ tools }) => tools.every((tool) => installed.has(tool)) && !known.has(digestJson(tools)))
    .sort((a, b) => b.runs.length - a.runs.length)
    .values()
    .map(propose)
    .filter((proposal) => proposal !== undefined)
    .take(MAX_PROPOSALS)
    .map((proposal) => JSON.stringify(proposal))
    .toArray();
}
