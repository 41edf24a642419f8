import type { HttpParameter, JsonObject } from '#shared/contracts';

/** Collects an operation's arguments, each under a name of its own. */
export class Inputs {
  readonly parameters: HttpParameter[] = [];
  private readonly properties = new Map<string, unknown>();
  private readonly required: string[] = [];

  /** An argument with a `default` may be left out, since the check of arguments fills that in. */
  add(name: string, place: string, schema: JsonObject, isRequired: boolean): string {
    let argument = name;
    while (this.properties.has(argument)) argument = `${place}_${argument}`;
    this.properties.set(argument, schema);
    if (isRequired && !('default' in schema)) this.required.push(argument);
    return argument;
  }

  addParameter(parameter: Omit<HttpParameter, 'argument'>, schema: JsonObject, isRequired: boolean): void {
    this.parameters.push({
      argument: this.add(parameter.name, parameter.in, schema, isRequired),
      ...parameter,
    });
  }

  get schema(): JsonObject {
    return { type: 'object', properties: Object.fromEntries(this.properties), required: this.required };
  }
}

export const withDefault = (schema: JsonObject, value: unknown): JsonObject =>
  value === undefined ? schema : { ...schema, default: value };
