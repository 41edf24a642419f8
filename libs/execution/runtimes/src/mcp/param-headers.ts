import { asObject, type JsonObject } from '#shared/contracts';

const TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;
/** Any other value is encoded, so that none reads as a reference to a secret. */
const PLAIN = /^[\w.,:/@+-]+$/;

/** Since 2026 a server refuses a call unless each argument that its schema marks is repeated in a header. */
export function toParamHeaders(schema: JsonObject, args: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(args)) {
    const property = asObject(asObject(schema.properties)[name]);
    const header = property['x-mcp-header'];
    if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') {
      if (typeof header !== 'string' || !TOKEN.test(header)) continue;
      const text = String(value);
      headers[`Mcp-Param-${header}`] = PLAIN.test(text)
        ? text
        : `=?base64?${Buffer.from(text).toString('base64')}?=`;
    } else if (property.properties) Object.assign(headers, toParamHeaders(property, asObject(value)));
  }
  return headers;
}
