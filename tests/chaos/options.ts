import { hash } from 'node:crypto';
import { parseArgs } from 'node:util';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: {
    seed: text,
    seconds: text,
    calls: text,
    rounds: text,
    connections: text,
    gap: text,
    faults: text,
  },
});

function readNumber(name: keyof typeof values, fallback: number) {
  const value = Number(values[name] ?? fallback);
  if (!(value >= 0)) throw new Error(`--${name} must be a number.`);
  return value;
}

const calls = readNumber('calls', 10_000);

/** A run lasts until it has reached `seconds`, `calls` and `rounds`. */
export const options = {
  seed: readNumber('seed', 1),
  seconds: readNumber('seconds', 0),
  calls,
  rounds: readNumber('rounds', values.seconds ? 0 : 1),
  connections: readNumber('connections', calls >= 100_000 ? 256 : 24),
  /** The mean time between faults. A long run spaces them out, or it would mostly measure recovery. */
  gapMs: 1000 * readNumber('gap', Math.min(Math.max(calls / 50_000, 1), 20)),
  faults: new RegExp(values.faults ?? '', 'i'),
};

/** Gives a whole number below `limit`. */
export type Pick = (limit: number) => number;

export function seeded(stream: string): Pick {
  let draws = 0;
  return (limit) => hash('sha256', `${options.seed} ${stream} ${draws++}`, 'buffer').readUInt32BE() % limit;
}
