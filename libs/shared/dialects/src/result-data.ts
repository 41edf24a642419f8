import { isDeepStrictEqual } from 'node:util';
import { CODE_TOOL, isSlowToParse, isJsonObject, type Artifact, type Binding } from '#shared/contracts';

/** Longer data is kept as an artifact, and a model is shown its start. */
export const MAX_SHOWN_DATA_CHARS = 8000;
const MIN_BASE64_CHARS = 64;

/** Other people's code may say one thing in text and another in data. So does a program. Our other tools' text covers their data. */
const RUNTIMES_WITH_SEPARATE_DATA = [
  'mcp',
  'mcp-stdio',
  'python',
  'javascript',
  'wasm',
  'program',
  `builtin:${CODE_TOOL}`,
];

interface Result {
  output: string;
  data: unknown;
  artifacts: Pick<Artifact, 'name' | 'size'>[];
}

/** JSON in which a file that is also an artifact is named, and not spelled out in base64. */
export function stringifyWithoutFiles(data: unknown, artifacts: Result['artifacts']): string {
  if (artifacts.length === 0) return JSON.stringify(data);
  const names = new Map(artifacts.map(({ size, name }) => [size, name]));
  return JSON.stringify(data, (_, value: unknown) => {
    if (typeof value !== 'string' || value.length < MIN_BASE64_CHARS) return value;
    const base64 = value.replace(/^data:[\w/+.-]{1,100};base64,/, '');
    const name = names.get(Buffer.byteLength(base64, 'base64'));
    return name && !/[^\w+/=-]/.test(base64) ? `[the file ${name}]` : value;
  });
}

/** Whether the text is the data written out. FastMCP wraps a value that is not an object as `{result}`. */
export function isTextOfData(text: string, data: unknown): boolean {
  const forms =
    isJsonObject(data) && Object.keys(data).length === 1 ? [data, ...Object.values(data)] : [data];
  if (forms.includes(text)) return true;
  if (isSlowToParse(text)) return false;
  try {
    const parsed: unknown = JSON.parse(text);
    return forms.some((form) => isDeepStrictEqual(form, parsed));
  } catch {
    return false;
  }
}

/** A result's data as JSON, if a model would not learn it from the output. */
export function findDataMissingFromOutput(
  { runtime }: Binding,
  { output, data, artifacts }: Result,
): string | undefined {
  if (data === null || data === undefined || !RUNTIMES_WITH_SEPARATE_DATA.includes(runtime)) return undefined;
  const json = stringifyWithoutFiles(data, artifacts);
  return json === '{}' || output.startsWith(json) || output.endsWith(json) || isTextOfData(output, data)
    ? undefined
    : json;
}
