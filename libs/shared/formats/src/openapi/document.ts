import { isScalar, visit, type Document } from 'yaml';
import {
  quoteLongIntegers,
  CONNECTOR_FILE,
  errorMessage,
  asObject,
  resolveRef,
  type Bundle,
  type ConnectorSettings,
  type JsonObject,
} from '#shared/contracts';
import { SKILL_MARKER } from '../bundles/bundle.js';
import { asText, listTagWarnings, parseTypedYaml } from '../reading/documents.js';
import { badFile, decodeText } from '../reading/files.js';
import { keepWrittenStrings } from '../reading/yaml-text.js';

const MAX_HOPS = 20;
const VERSION_LINE = /(^|["'])(openapi|swagger)["']? *: *["']?\d/m;

export const asString = (value: unknown): string => (typeof value === 'string' ? value : '');

/** The object itself, or the one that it refers to. */
export function dereference(document: JsonObject, value: unknown): JsonObject {
  let target = asObject(value);
  for (let hop = 0; typeof target.$ref === 'string'; hop++) {
    if (hop === MAX_HOPS) throw new Error(`The reference ${target.$ref} leads back to itself.`);
    target = resolveRef(document, target.$ref);
  }
  return target;
}

/** Like `dereference`, for a part that a call can do without: a broken reference gives an empty object. */
export function dereferenceOrEmpty(document: JsonObject, value: unknown): JsonObject {
  try {
    return dereference(document, value);
  } catch {
    return {};
  }
}

export function findDocument(bundle: Bundle, settings: ConnectorSettings | undefined): string | undefined {
  if (settings?.openapi) return settings.openapi;
  // Another kind of skill may carry a document for reference.
  if (!settings && [...bundle.keys()].some((path) => SKILL_MARKER.test(path) || path.endsWith('.py')))
    return undefined;
  const files = [...bundle].filter(
    ([path, content]) =>
      /^[^/]+\.(json|ya?ml)$/i.test(path) &&
      (/^(openapi|swagger)\./i.test(path) || VERSION_LINE.test(decodeText(content))),
  );
  if (files.length > 1)
    throw badFile(
      CONNECTOR_FILE,
      `must name one document in "openapi": ${files.map(([path]) => path).join(' or ')}.`,
    );
  return files[0]?.[0];
}

/** Long integers become strings, as `quoteLongIntegers` makes them in JSON. */
function toExactValue(yaml: Document): unknown {
  keepWrittenStrings(yaml);
  visit(yaml, {
    Map(_, map) {
      // The type is in another schema. If it is a number, `defaultValue` converts the text.
      const node = (map.has('$ref') || map.has('allOf')) && map.get('default', true);
      if (isScalar(node) && typeof node.value === 'number' && String(node.value) !== node.source)
        node.value = node.source;
    },
    Scalar(_, node) {
      const { value, source = '' } = node;
      if (typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(source))
        node.value = source;
    },
  });
  return yaml.toJS();
}

function parseDocumentText(file: string, text: string, warnings: string[]): unknown {
  const yamlText = /\.json$/i.test(file) ? undefined : text.replace(/\r\n?/g, '\n');
  const yaml = yamlText === undefined ? undefined : parseTypedYaml(file, yamlText);
  try {
    if (yaml && yamlText) warnings.push(...listTagWarnings(file, yamlText, yaml));
    return yaml ? toExactValue(yaml) : JSON.parse(quoteLongIntegers(text));
  } catch (error) {
    throw badFile(file, `is not ${yaml ? 'YAML' : 'JSON'}. ${errorMessage(error)}`);
  }
}

export function readDocument(bundle: Bundle, file: string, warnings: string[] = []): JsonObject {
  const content = bundle.get(file);
  if (!content) throw badFile(file, 'is not among the files.');
  const document = asObject(parseDocumentText(file, decodeText(content), warnings));
  if (!/^3(\.|$)/.test(asText(document.openapi)) && Number(asText(document.swagger)) !== 2)
    throw badFile(file, 'is not an OpenAPI 3 or Swagger 2 document.');
  return document;
}
