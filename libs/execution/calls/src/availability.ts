import type { Tier, Tool, WorkerInfo } from '#shared/contracts';

/** The reason why no worker can run the tool at this tier, or undefined. */
export function whyUnavailable(workers: WorkerInfo[], tool: Tool, tier: Tier): string | undefined {
  if (tool.unavailable) return tool.unavailable;
  const reasons = workers
    .filter(({ lanes, tiers }) => lanes.includes(tool.lane) && tiers.includes(tier))
    .map(({ missing }) => missing[tool.binding.runtime]);
  if (reasons.includes(undefined)) return undefined;
  return reasons[0] ?? `No worker serves ${tier} calls in the ${tool.lane} lane.`;
}
