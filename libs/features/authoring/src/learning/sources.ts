import { isDeepStrictEqual as isSame } from 'node:util';
import { asText, valueAt, type ArgumentSource } from '#shared/contracts';
import type { RecordedCall } from './patterns.js';

const MAX_PATHS = 200;
const MAX_PATH_DEPTH = 6;
const MAX_AFFIX_TRIES = 10;
/** A shorter value, such as `1` or `en`, turns up in arguments by chance. */
const MIN_DISTINCT_CHARS = 4;

/** A place a value could come from, with what it held in each run. */
export interface SourceCandidate {
  source: Exclude<ArgumentSource, { value: unknown }>;
  values: unknown[];
  /** A result that only repeats what the caller had already sent. */
  isEcho?: boolean;
}

type Path = (string | number)[];

const isConstant = (values: unknown[]): boolean => values.every((value) => isSame(value, values[0]));
const isDistinct = (value: unknown): boolean =>
  value !== undefined &&
  value !== null &&
  typeof value !== 'boolean' &&
  (asText(value).trim().length >= MIN_DISTINCT_CHARS ||
    (typeof value === 'number' && !Number.isInteger(value)));
const isLive = ({ source, isEcho }: SourceCandidate): boolean => 'step' in source && !isEcho;

/** A later item of a list may be its last, or the one that matched, and stands elsewhere once the list changes. */
export const canBeFollowed = ({ source }: SourceCandidate): boolean =>
  !('path' in source) || source.path.every((part) => typeof part === 'string' || part === 0);

function* pathsIn(value: unknown, path: Path): Generator<Path> {
  yield path;
  if (typeof value !== 'object' || value === null || path.length >= MAX_PATH_DEPTH) return;
  for (const [key, item] of Object.entries(value))
    yield* pathsIn(item, [...path, Array.isArray(value) ? Number(key) : key]);
}

/** `sent` holds, for each argument that the caller chose so far, its value in each run. */
export function resultCandidates(step: number, calls: RecordedCall[], sent: unknown[][]): SourceCandidate[] {
  const paths = [...pathsIn(calls[0]?.data, ['data']).take(MAX_PATHS), ['output']];
  return paths
    .map((path) => ({ source: { step, path }, values: calls.map((call) => valueAt(call, path)) }))
    .filter(({ values }) => !values.includes(undefined))
    .map((candidate) => ({ ...candidate, isEcho: sent.some((values) => isSame(values, candidate.values)) }));
}

/** The fixed text around a candidate's value, if every run's argument is just that. */
function findCommonAffixes(
  { values: parts }: SourceCandidate,
  values: unknown[],
): { prefix: string; suffix: string } | undefined {
  const [first] = values;
  if (typeof first !== 'string' || parts.some((part) => part == null)) return undefined;
  const part = asText(parts[0]);
  for (
    let at = first.indexOf(part), tries = 0;
    at >= 0 && tries < MAX_AFFIX_TRIES;
    at = first.indexOf(part, at + 1), tries++
  ) {
    const [prefix, suffix] = [first.slice(0, at), first.slice(at + part.length)];
    if (parts.every((other, run) => values[run] === prefix + asText(other) + suffix))
      return { prefix, suffix };
  }
  return undefined;
}

/** Whether an argument such as `account_id` is named after a result's field, such as `id`. */
function isNamedAfter(name: string, { source }: SourceCandidate): boolean {
  const field = 'path' in source ? String(source.path.at(-1)).toLowerCase() : '';
  return field.length > 1 && name.toLowerCase().endsWith(field);
}

/**
 * Where an argument came from. Of several places that fit, it is the one that leaves the least fixed text,
 * and a result before a parameter: recorded text goes stale, and a result does not.
 */
export function findSource(
  name: string,
  values: unknown[],
  candidates: SourceCandidate[],
): ArgumentSource | undefined {
  const same = candidates.filter((candidate) => isSame(candidate.values, values));
  const live = same.filter(isLive);
  const named = live.find((candidate) => isNamedAfter(name, candidate));
  if (isConstant(values))
    return (named ?? (isDistinct(values[0]) ? live[0] : undefined))?.source ?? { value: values[0] };
  const whole = named ?? live[0] ?? same[0];
  if (whole) return whole.source;
  const fits = candidates.flatMap((candidate) => {
    const affixes = findCommonAffixes(candidate, values);
    if (!affixes) return [];
    const fixed = affixes.prefix.length + affixes.suffix.length;
    return [{ source: { ...candidate.source, ...affixes }, cost: 2 * fixed + Number(!isLive(candidate)) }];
  });
  return fits.toSorted((a, b) => a.cost - b.cost)[0]?.source;
}

/** Identifiers such as `ord_81f2` or `2031-04-05`, which do not repeat by chance. */
function findIdentifiers(value: unknown): string[] {
  const words =
    value === undefined
      ? []
      : (asText(value)
          .replace(/\\[nrt]/g, ' ')
          .match(/[\w-]{6,}/g) ?? []);
  return words.filter((word) => /\d/.test(word));
}

/**
 * Whether, in every run, the fixed text contains a value that first appeared in an earlier result. `texts`
 * has the fixed text of each run, and `runs` the earlier calls.
 */
export function containsEarlierResult(
  texts: unknown[],
  runs: RecordedCall[][],
  candidates: SourceCandidate[],
): boolean {
  if (texts.includes(undefined)) return false;
  const holds = ({ values }: SourceCandidate): boolean =>
    values.every((value, run) => isDistinct(value) && asText(texts[run]).includes(asText(value).trim()));
  if (candidates.filter(isLive).some(holds)) return true;
  // These checks also find a value in a result's prose, or beyond the candidate paths.
  return runs.every((calls, run) => {
    const wanted = new Set(findIdentifiers(texts[run]));
    if (wanted.size === 0) return false;
    for (const { args, data, output } of calls) {
      for (const word of findIdentifiers(args)) wanted.delete(word);
      if ([...findIdentifiers(data), ...findIdentifiers(output)].some((word) => wanted.has(word)))
        return true;
    }
    return false;
  });
}
