import { distance } from 'fastest-levenshtein';
import { normalizeToolName } from '#shared/contracts';
import type { CatalogTool } from './tool-index.js';

export function nearestNames(tools: CatalogTool[], name: string): string[] {
  const key = normalizeToolName(name).toLowerCase();
  return tools
    .map((tool) => ({
      tool,
      away: Math.min(
        distance(key, normalizeToolName(tool.name)),
        distance(key, normalizeToolName(tool.id)) + 1,
      ),
    }))
    .sort((a, b) => a.away - b.away)
    .slice(0, 3)
    .map(({ tool }) => tool.name);
}

const MAX_WORDS = 32;

const EXACT_NAME_SCORE = 1000;

/** Searching for a longer text can take time in proportion to both lengths. */
const MAX_WORD_CHARS = 200;

/** Where a word counts, and how much. */
const FIELDS: [weight: number, getText: (tool: CatalogTool) => string][] = [
  [4, ({ name }) => name],
  [2, ({ source }) => [source?.skill.triggerPhrases, source?.skill.categories].flat().join(' ')],
  [1, ({ description }) => description],
];

/** One field of every tool as one text, so that a search skips from match to match. */
class Column {
  private readonly text: string;
  private readonly ends: number[];

  constructor(
    private readonly weight: number,
    values: string[],
  ) {
    const lines = values.map((value) => `${value.toLowerCase()}\n`);
    let end = 0;
    this.ends = lines.map(({ length }) => (end += length));
    this.text = lines.join('');
  }

  /** Adds the weight to the score of each value that holds the word. */
  score(word: string, scores: Uint16Array): void {
    const { text, ends, weight } = this;
    let index = 0;
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, ends[index])) {
      while ((ends[index] ?? Infinity) <= at) index++;
      scores[index] = (scores[index] ?? 0) + weight;
    }
  }
}

const indexes = new WeakMap<CatalogTool[], { positions: Map<string, number>; columns: Column[] }>();

/** The tools that match any word of the query, best first. */
export function searchTools(tools: CatalogTool[], query: string): CatalogTool[] {
  const { positions, columns } = indexes.get(tools) ?? {
    positions: new Map(tools.map(({ name }, index) => [normalizeToolName(name), index])),
    columns: FIELDS.map(([weight, getText]) => new Column(weight, tools.map(getText))),
  };
  indexes.set(tools, { positions, columns });

  const scores = new Uint16Array(tools.length);
  const named = positions.get(normalizeToolName(query));
  if (named !== undefined) scores[named] = EXACT_NAME_SCORE;
  for (const word of [...new Set(query.toLowerCase().match(/[\p{L}\p{N}]+/gu))].slice(0, MAX_WORDS)) {
    for (const column of columns) column.score(word.slice(0, MAX_WORD_CHARS), scores);
  }
  const byScore: CatalogTool[][] = [];
  tools.forEach((tool, index) => {
    const score = scores[index];
    if (score) (byScore[score] ??= []).push(tool);
  });
  // Not `flat`, which is many times slower on long lists.
  return byScore.reduceRight((ranked, matches) => ranked.concat(matches), []);
}
