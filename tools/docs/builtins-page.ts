import { BUILTINS } from '#features/builtins';
import { loadConfig } from '#platform/config';
import { code, page, table } from './markdown.js';

interface Schema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  minimum?: number;
  maximum?: number;
  properties?: Record<string, Schema>;
  required?: string[];
}

function describeType({
  type = 'any',
  enum: values,
  anyOf,
  items,
  minimum,
  maximum = Infinity,
}: Schema): string {
  if (values) return values.map(code).join(', ');
  if (anyOf) return anyOf.map(describeType).join(' or ');
  if (items) return `list of ${describeType(items)}`;
  const range =
    minimum !== undefined && maximum < Number.MAX_SAFE_INTEGER ? `, ${minimum} to ${maximum}` : '';
  return [type].flat().join(' or ') + range;
}

function describeArguments({ properties = {}, required = [] }: Schema): string {
  const rows = Object.entries(properties).map(([name, schema]) => {
    const fallback = schema.default === undefined || schema.default === '' ? '' : code(schema.default);
    return [
      code(name),
      describeType(schema),
      required.includes(name) ? 'required' : fallback,
      schema.description ?? '',
    ];
  });
  return rows.length > 0 ? table(['Argument', 'Type', 'Default', 'Meaning'], rows) : 'It takes no arguments.';
}

export function generateBuiltinsPage(): string {
  const defaults = loadConfig({});
  const tools = BUILTINS.map((builtin) => ({ ...builtin.tool, ...builtin.configure?.(defaults) })).sort(
    (a, b) => (a.id < b.id ? -1 : 1),
  );
  const overview = tools.map(
    ({ id, tier, lane, needsModel, secrets = [], timeoutMs = defaults.defaultTimeoutMs }) => [
      `[${code(id)}](#${id})`,
      tier,
      `${timeoutMs / 1000} s`,
      [
        lane === 'sandbox' && 'a sandbox',
        needsModel && 'a model',
        ...secrets.map(({ name }) => `the secret ${code(name)}`),
      ]
        .filter(Boolean)
        .join(', '),
    ],
  );
  return page([
    '# Built-in tools',
    'Every tenant has these tools. Call one by its name:',
    '```sh\nskillyard call datetime tz=Europe/Madrid\n```',
    'Each description below is the text that a model reads. [Set-up and limits](builtin-setup.md) are on their own page.',
    table(['Tool', 'Tier', 'Timeout', 'Needs'], overview),
    ...tools.flatMap(({ id, description, inputSchema }) => [
      `## ${id}`,
      description,
      describeArguments(inputSchema),
    ]),
  ]);
}
