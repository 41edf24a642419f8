export type Bytes = ArrayBuffer | ArrayBufferView;

/** Unlike `instanceof`, this also holds for the values of another realm. */
const readTag = (value: unknown): string =>
  Object.prototype.toString.call(value).slice('[object '.length, -1);

export const isStream = (body: unknown): boolean => Symbol.asyncIterator in Object(body);

/** What the value is, if JSON loses its content. `value` is `given` after its `toJSON`. */
function describeLoss(given: unknown, value: unknown): string | false {
  if (value === null) return readTag(given) === 'Date' && 'invalid Date';
  if (typeof value === 'number') return !Number.isFinite(value) && String(value);
  if (typeof value !== 'object') return false;
  const tag = readTag(value);
  if (['Object', 'Array', 'String', 'Number', 'Boolean'].includes(tag)) return false;
  const keys = ArrayBuffer.isView(value) ? undefined : Object.keys(value);
  if (tag === 'Error') return !keys?.includes('message') && tag;
  return (['Map', 'Set', 'DataView'].includes(tag) || keys?.length === 0) && tag;
}

/** Warns of the first value that JSON cannot hold. It is still sent, since programs rely on `NaN` meaning "not set". */
function toJson(body: unknown): string {
  let loss: string | undefined;
  const json = JSON.stringify(body, function (this: Record<string, unknown>, key, value: unknown) {
    const kind = describeLoss(this[key], value);
    if (kind) loss ??= `${key ? `"${key}"` : 'the body'} (${kind})`;
    return value;
  });
  if (loss) console.warn(`Skillyard: JSON cannot hold ${loss}, so its content is not sent.`);
  return json;
}

/** A string is JSON, and anything else an upload. */
export function encodeBody(body: unknown): string | Blob | FormData | undefined {
  if (body === undefined || body instanceof Blob || body instanceof FormData) return body;
  const isBytes = ArrayBuffer.isView(body) || readTag(body) === 'ArrayBuffer';
  return isBytes ? new Blob([body as ArrayBuffer]) : toJson(body);
}
