import { asObject, KIB, limitTotalChars, type JsonObject } from '#shared/contracts';

const TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;
/** Any other value is encoded, so that none reads as a reference to a secret. */
const PLAIN = /^[\w.,:/@+-]+$/;
/** Bounds their number too. Common servers take no more than this for all of a request's headers. */
const MAX_NAME_CHARS = 32 * KIB;

/** Since 2026 a server refuses a call unless each argument that its schema marks is repeated in a header. */
export function toParamHeaders(schema: JsonObject, args: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  const countName = limitTotalChars(
    MAX_NAME_CHARS,
    `The names of the headers that the tool's schema asks for are over ${MAX_NAME_CHARS} characters.`,
  );
  const addMarked = ({ properties }: JsonObject, values: JsonObject): void => {
    for (const [name, value] of Object.entries(values)) {
      const property = asObject(asObject(properties)[name]);
      const header = property['x-mcp-header'];
      if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') {
        if (typeof header !== 'string' || !TOKEN.test(header)) continue;
        const text = String(value);
        headers[countName(`Mcp-Param-${header}`)] = PLAIN.test(text)
          ? text
          : `=?base64?${Buffer.from(text).toString('base64')}?=`;
      } else if (property.properties) addMarked(property, asObject(value));
    }
  };
  addMarked(schema, args);
  return headers;
}
