import type { JsonObject } from '#shared/contracts';
import { asString } from './document.js';
import { PLACES } from './request-layout.js';

const BODY_PLACES = ['body', 'formData'];
const STYLES = [
  'simple',
  'label',
  'matrix',
  'form',
  'spaceDelimited',
  'pipeDelimited',
  'tabDelimited',
  'deepObject',
  'cookie',
];

/** Names the parameters that a tool does not send as the document has them. */
export function listParameterWarnings(
  document: JsonObject,
  { id, url }: { id: string; url: string },
  parameters: JsonObject[],
  credentialParameters: string[],
): string[] {
  const places = document.swagger ? [...PLACES, ...BODY_PLACES] : PLACES;
  const body = parameters.find((parameter) => parameter.in === 'body');
  const sendsCookie = credentialParameters.some((given) => /^(cookie:|header:cookie$)/.test(given));
  const placeholders = new Set(url.match(/\{[^{}]+\}/g));
  return parameters.flatMap((parameter) => {
    const [name, place] = [asString(parameter.name), asString(parameter.in)];
    const unsent = (cause: string): string => `${id} is sent without its parameter "${name}". ${cause}`;
    if (!places.includes(place)) return unsent(`Its "in" must be one of ${places.join(', ')}.`);
    if (place === 'path' && !placeholders.has(`{${name}}`)) return unsent(`The path has no {${name}}.`);
    if (place === 'header' && name.toLowerCase() === 'cookie' && !sendsCookie)
      return unsent('List each cookie as a parameter with "in": "cookie", or give "auth" in connector.json.');
    if (body && parameter !== body && BODY_PLACES.includes(place))
      return unsent(`The body is "${asString(body.name)}".`);
    const style = asString(parameter.style);
    return style && !STYLES.includes(style)
      ? `${id} ignores the style of its parameter "${name}", which must be one of ${STYLES.join(', ')}.`
      : [];
  });
}
