import { distance } from 'fastest-levenshtein';
import { toolKey } from '#contracts';
import type { CatalogTool } from './tool-index.js';

export function nearestNames(tools: CatalogTool[], name: string): string[] {
  const key = toolKey(name).toLowerCase();
  return tools
    .map((tool) => ({
      tool,
      away: Math.min(distance(key, toolKey(tool.name)), distance(key, toolKey(tool.id)) + 1),
    }))
    .sort((a, b) => a.away - b.away)
    .slice(0, 3)
    .map(({ tool }) => tool.name);
}

const MAX_WORDS = 32;

interface SearchText {
  key: string;
  name: string;
  hints: string;
  description: string;
}

const searchTexts = new WeakMap<CatalogTool, SearchText>();

function searchTextOf(tool: CatalogTool): SearchText {
  let text = searchTexts.get(tool);
  if (!text) {
    const { triggerPhrases = [], categories = [] } = tool.source?.skill ?? {};
    const hints = [...triggerPhrases, ...categories].join(' ').toLowerCase();
    text = {
      key: toolKey(tool.name),
      name: tool.name.toLowerCase(),
      hints,
      description: tool.description.toLowerCase(),
    };
    searchTexts.set(tool, text);
  }
  return text;
}

/** The tools that match any word of the query, best first. */
export function searchTools(tools: CatalogTool[], query: string): CatalogTool[] {
  const words = [...new Set(query.toLowerCase().match(/[\p{L}\p{N}]+/gu))].slice(0, MAX_WORDS);
  const wanted = toolKey(query);
  const byScore = Map.groupBy(tools, (tool) => {
    const { key, name, hints, description } = searchTextOf(tool);
    let score = key === wanted ? 1000 : 0;
    for (const word of words)
      score +=
        4 * Number(name.includes(word)) +
        2 * Number(hints.includes(word)) +
        Number(description.includes(word));
    return score;
  });
  byScore.delete(0);
  return [...byScore].sort(([a], [b]) => b - a).flatMap(([, matches]) => matches);
}
