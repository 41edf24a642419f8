import { randomBytes } from 'node:crypto';

/** Escaping leaves these characters alone. They start at a multiple of three bytes, so base64 keeps them together. */
const core = randomBytes(12).toString('hex');

/** Every server of the run is sent this value, and echoes it. */
export const SECRET = `sk/ch+${core}=`;

/** Text that only a leak would hold. */
export const TRACES = [core, btoa(core)];

export const holdsSecret = (content: string | Buffer) => TRACES.some((trace) => content.includes(trace));

export const echoSecret = (value: string) => [value, encodeURIComponent(value), btoa(value)];
