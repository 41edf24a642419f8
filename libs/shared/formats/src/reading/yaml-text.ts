// Text that YAML takes for something else.
import { isMap, isScalar, isSeq, visit, type Document, type YAMLMap } from 'yaml';

const CORE_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/;
const MAX_TAGS = 10;

/** YAML drops the start of `!a && b` or `!env NAME`, as a tag that it does not know. */
export function findUnknownTags(document: Document): { offset?: number; message: string }[] {
  const found: ReturnType<typeof findUnknownTags> = [];
  visit(document, {
    Node(_, { tag, range }) {
      if (tag && !CORE_TAG.test(tag))
        found.push({
          offset: range?.[0],
          message: 'YAML drops the start of a value that begins with "!". Put it in quotes.',
        });
      return found.length < MAX_TAGS ? undefined : visit.BREAK;
    },
  });
  return found;
}

const toItems = (node: unknown): unknown[] => (isSeq(node) ? node.items : [node]);

function keepSource(node: unknown): void {
  for (const item of toItems(node))
    if (isScalar(item) && item.value !== null && typeof item.value !== 'string') item.value = item.source;
}

function keepValues(map: YAMLMap): void {
  for (const key of ['default', 'enum', 'const']) keepSource(map.get(key, true));
}

function isStringSchema(schema: unknown): boolean {
  if (!isMap(schema)) return false;
  const types = toItems(schema.get('type', true)).flatMap((type) => (isScalar(type) ? type.value : []));
  return types.filter((type) => type !== null && type !== 'null').join() === 'string';
}

/** Keeps `2.10` and `0042` as written where a schema or an OpenAPI server's variable needs text. */
export function keepWrittenStrings(document: Document): void {
  visit(document, {
    Map(_, map) {
      if (isStringSchema(map) || isStringSchema(map.get('items'))) keepValues(map);
      const variables = map.has('url') && map.get('variables');
      if (isMap(variables)) for (const { value } of variables.items) if (isMap(value)) keepValues(value);
    },
  });
}
