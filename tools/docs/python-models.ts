// JSON Schemas as Python types. Replies stay plain dicts, so a newer gateway's fields cannot break a client.
export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
}

const SCALARS: Record<string, string> = {
  string: 'str',
  integer: 'int',
  number: 'float',
  boolean: 'bool',
  null: 'None',
};
const NO_ATTRIBUTE = /\W|^(\d.*|and|as|class|def|for|from|global|if|import|in|is|not|or|pass|return|with)$/;

export const toPascalCase = (text: string): string =>
  text.replace(/(?:^|[^a-z\d]+)([a-z\d]?)/gi, (_, first: string) => first.toUpperCase());

export const joinUnion = (types: string[]): string => [...new Set(types)].join(' | ');

function toLiteral(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return value === null ? 'None' : JSON.stringify(value);
}

const toDocstring = (text?: string): string[] => (text ? [`    ""${JSON.stringify(text)}""`] : []);

/** Collects definitions, each after those that it uses. */
export class PythonModels {
  private readonly definitions = new Map<string, string>();

  constructor(private readonly components: Record<string, Schema>) {
    for (const name of Object.keys(components)) this.define(name);
  }

  /** The annotation for a schema. An object without a name of its own is named `hint`. */
  annotate(schema: Schema, hint: string, prefix = ''): string {
    const { $ref, type, anyOf = schema.oneOf, items, properties, additionalProperties: values } = schema;
    if ($ref) return prefix + this.define($ref.slice($ref.lastIndexOf('/') + 1));
    if ('const' in schema || schema.enum)
      return `Literal[${(schema.enum ?? [schema.const]).map(toLiteral).join(', ')}]`;
    if (anyOf)
      return joinUnion(anyOf.map((option) => this.annotate(option, hint + nameOption(option), prefix)));
    if (Array.isArray(type))
      return joinUnion(type.map((each) => this.annotate({ ...schema, type: each }, hint, prefix)));
    if (properties) return prefix + this.defineClass(this.findFreeName(hint), schema);
    if (type === 'array') return `list[${this.annotate(items ?? {}, `${hint}Item`, prefix)}]`;
    if (type === 'object')
      return `dict[str, ${this.annotate(typeof values === 'object' ? values : {}, `${hint}Value`, prefix)}]`;
    return schema.format === 'binary' ? 'bytes' : (SCALARS[type ?? ''] ?? 'Any');
  }

  print(): string {
    const imports = 'from typing import Any, Literal, NotRequired, TypeAlias, TypedDict';
    return `${[imports, ...this.definitions.values()].join('\n\n\n')}\n`;
  }

  private findFreeName(hint: string): string {
    let name = hint;
    for (let number = 2; name in this.components || this.definitions.has(name); number++)
      name = `${hint}${number}`;
    return name;
  }

  private define(name: string): string {
    const schema = this.components[name] ?? {};
    if (this.definitions.has(name)) return name;
    if (schema.properties) return this.defineClass(name, schema);
    this.definitions.set(name, `${name}: TypeAlias = ${this.annotate(schema, name)}`);
    return name;
  }

  private defineClass(name: string, { properties = {}, required = [], description }: Schema): string {
    const fields = Object.entries(properties).map(([key, field]) => {
      const type = this.annotate(field, name + toPascalCase(key));
      return { key, type: required.includes(key) ? type : `NotRequired[${type}]`, about: field.description };
    });
    const lines =
      fields.length === 0 || fields.some(({ key }) => NO_ATTRIBUTE.test(key))
        ? [
            `${name} = TypedDict("${name}", {`,
            ...fields.map(({ key, type }) => `    "${key}": ${type},`),
            '})',
          ]
        : [
            `class ${name}(TypedDict):`,
            ...toDocstring(description),
            ...fields.flatMap(({ key, type, about }) => [`    ${key}: ${type}`, ...toDocstring(about)]),
          ];
    this.definitions.set(name, lines.join('\n'));
    return name;
  }
}

/** An option of a union is named after the constant that tells it apart. */
function nameOption({ properties = {} }: Schema): string {
  const tag = Object.values(properties).find((field) => 'const' in field);
  return tag ? toPascalCase(String(tag.const)) : '';
}
