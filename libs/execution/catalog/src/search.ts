import { distance } from 'fastest-levenshtein';
import { mapPaced, runPaced } from '#platform/process';
import { KIB, MAX_COMPARED_CHARS, MAX_COMPARED_NAMES, normalizeToolName } from '#shared/contracts';
import type { CatalogTool } from './tool-index.js';

const toCompared = (name: string): string => normalizeToolName(name.slice(0, MAX_COMPARED_CHARS));

/** In a large catalog, only the names that are nearest in length are compared. */
export function nearestNames(tools: CatalogTool[], name: string): string[] {
  const key = toCompared(name).toLowerCase();
  const lengthGap = (tool: CatalogTool): number =>
    Math.min(Math.abs(tool.name.length - name.length), Math.abs(tool.id.length - name.length));
  const compared =
    tools.length > MAX_COMPARED_NAMES
      ? tools.toSorted((a, b) => lengthGap(a) - lengthGap(b)).slice(0, MAX_COMPARED_NAMES)
      : tools;
  return compared
    .map((tool) => ({
      tool,
      away: Math.min(distance(key, toCompared(tool.name)), distance(key, toCompared(tool.id)) + 1),
    }))
    .sort((a, b) => a.away - b.away)
    .slice(0, 3)
    .map(({ tool }) => tool.name);
}

const MAX_WORDS = 32;

/** How much a word counts, by where it is found. */
const WEIGHTS = { name: 4, hints: 2, description: 1 };
const EXACT_NAME_SCORE = 1000;

/** Searching for a longer text can take time in proportion to both lengths. */
const MAX_WORD_CHARS = 200;
const BLOCK_CHARS = 256 * KIB;

interface Field {
  text: string;
  weight: number;
  /** The positions of the tools that it describes. */
  positions: number[];
}

/** Many fields as one text, so that a search skips from match to match. */
class Block {
  private readonly text: string;
  private readonly fields: (Omit<Field, 'text'> & { end: number })[];

  constructor(fields: Field[]) {
    let end = 0;
    const lines: string[] = [];
    this.fields = fields.map(({ text, weight, positions }) => {
      const line = `${text.toLowerCase()}\n`;
      lines.push(line);
      return { weight, positions, end: (end += line.length) };
    });
    this.text = lines.join('');
  }

  /** Adds the weight of each field that holds the word to its tools' scores. */
  score(word: string, scores: Uint16Array): void {
    let at = this.text.indexOf(word);
    for (const { weight, positions, end } of this.fields) {
      if (at < 0) return;
      if (at >= end) continue;
      for (const position of positions) scores[position] = (scores[position] ?? 0) + weight;
      at = this.text.indexOf(word, end);
    }
  }
}

interface SearchIndex {
  positionByName: Map<string, number>;
  blocks: Block[];
}

async function buildIndex(tenantId: string, tools: CatalogTool[]): Promise<SearchIndex> {
  const positionByName = new Map<string, number>();
  const blocks: Block[] = [];
  let pending: Field[] = [];
  let chars = 0;
  const add = (field: Field): void => {
    pending.push(field);
    if ((chars += field.text.length) < BLOCK_CHARS) return;
    blocks.push(new Block(pending));
    [pending, chars] = [[], 0];
  };
  const entries = [...tools.entries()];
  await mapPaced(tenantId, entries, ([position, { name, description }]) => {
    positionByName.set(normalizeToolName(name), position);
    add({ text: name, weight: WEIGHTS.name, positions: [position] });
    add({ text: description, weight: WEIGHTS.description, positions: [position] });
  });
  await mapPaced(tenantId, [...Map.groupBy(entries, ([, { source }]) => source?.skill)], ([skill, own]) => {
    const text = [skill?.triggerPhrases?.join(' '), skill?.categories?.join(' ')].join(' ');
    add({ text, weight: WEIGHTS.hints, positions: own.map(([position]) => position) });
  });
  return { positionByName, blocks: [...blocks, new Block(pending)] };
}

function rank(tools: CatalogTool[], scores: Uint16Array, among: CatalogTool[]): CatalogTool[] {
  const byScore: CatalogTool[][] = [];
  let next = 0;
  tools.forEach(({ name }, index) => {
    const tool = among[next];
    if (tool?.name !== name) return;
    next += 1;
    const score = scores[index];
    if (score) (byScore[score] ??= []).push(tool);
  });
  // Not `flat`, which is many times slower on long lists.
  return byScore.reduceRight((ranked, matches) => ranked.concat(matches), []);
}

const indexes = new WeakMap<CatalogTool[], Promise<SearchIndex>>();

/**
 * Those of `among` that match any word of the query, best first. `tools` is a catalog's whole list, since an index
 * is kept for each list. `among` is a part of it, in the same order.
 */
export async function searchTools(
  tenantId: string,
  tools: CatalogTool[],
  query: string,
  among = tools,
): Promise<CatalogTool[]> {
  const index = indexes.get(tools) ?? buildIndex(tenantId, tools);
  indexes.set(tools, index);
  const { positionByName, blocks } = await index;

  const scores = new Uint16Array(tools.length);
  const named = positionByName.get(normalizeToolName(query));
  if (named !== undefined) scores[named] = EXACT_NAME_SCORE;
  const words = [...new Set(query.toLowerCase().match(/[\p{L}\p{N}]+/gu))].slice(0, MAX_WORDS);
  await mapPaced(
    tenantId,
    words.flatMap((word) => blocks.map((block) => ({ word, block }))),
    ({ word, block }) => block.score(word.slice(0, MAX_WORD_CHARS), scores),
  );
  return runPaced(tenantId, () => rank(tools, scores, among));
}
