import type { CallSummary } from '#shared/contracts';

/** Bin n holds latencies near 2^(n/4) ms. */
export const BINS_PER_DOUBLING = 4;
export const NEVER_STARTED = -1;

export interface Bin {
  latency: number;
  calls: number;
  errors: number;
  refused: number;
}

export function sumBins(bins: Bin[], field: 'calls' | 'errors' | 'refused'): number {
  return bins.reduce((sum, bin) => sum + bin[field], 0);
}

function percentileMs(bins: Bin[], share: number): number | null {
  const timed = bins.filter(({ latency }) => latency !== NEVER_STARTED).sort((a, b) => a.latency - b.latency);
  let remaining = sumBins(timed, 'calls') * share;
  const bin = timed.find(({ calls }) => (remaining -= calls) <= 0);
  return bin ? Number((2 ** (bin.latency / BINS_PER_DOUBLING)).toPrecision(3)) : null;
}

export function summarize(bins: Bin[]): CallSummary {
  return {
    calls: sumBins(bins, 'calls'),
    errors: sumBins(bins, 'errors'),
    refused: sumBins(bins, 'refused'),
    p50Ms: percentileMs(bins, 0.5),
    p95Ms: percentileMs(bins, 0.95),
  };
}
