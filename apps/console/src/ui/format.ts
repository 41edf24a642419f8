const compact = new Intl.NumberFormat('en', { notation: 'compact' });
const relative = new Intl.RelativeTimeFormat('en', { style: 'narrow' });
const SIZES = ['KB', 'MB', 'GB', 'TB'];
const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

export const formatCount = (count: number): string => count.toLocaleString('en');
export const formatCompact = (count: number): string => compact.format(count);
export const formatJson = (value: unknown): string => JSON.stringify(value, null, 2);
export const plural = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatDuration(ms: number | null): string {
  if (ms === null) return '–';
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${formatCount(Math.round(ms / 60_000))} min`;
}

export function formatMoment(at: string): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
}

export function formatRelative(at: string): string {
  const seconds = (Date.parse(at) - Date.now()) / 1000;
  const unit = UNITS.find(([, size]) => Math.abs(seconds) >= size);
  if (unit) return relative.format(Math.round(seconds / unit[1]), unit[0]);
  return seconds > 5 ? 'within a minute' : 'just now';
}

/** In units of 1,024, as the limits are set. */
export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), SIZES.length);
  const unit = SIZES[power - 1];
  return unit ? `${formatCount(Number((bytes / 1024 ** power).toFixed(1)))} ${unit}` : plural(bytes, 'byte');
}

/** The API counts rules from 0, and people from 1. */
export const formatRule = (index: number): string => `Rule ${index + 1}`;
