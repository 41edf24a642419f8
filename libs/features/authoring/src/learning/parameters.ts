import { asObject, KIB, measureChars, type JsonObject } from '#shared/contracts';

/** Half of what a sequence's file may hold. */
const MAX_SCHEMA_CHARS = 512 * KIB;

/** A parameter of a learned tool, and the argument of a step's tool that it stands for. */
export interface Parameter {
  name: string;
  tool: string;
  argument: string;
  isRequired: boolean;
}

/** The new tool's input schema. Parameters are described as their own tools describe them, while there is room. */
export function describeParameters(
  parameters: Parameter[],
  getSchema: (tool: string) => JsonObject | undefined,
): JsonObject {
  let room = MAX_SCHEMA_CHARS;
  const describe = ({ tool, argument }: Parameter): unknown => {
    const schema = asObject(getSchema(tool)?.properties)[argument] ?? {};
    room -= measureChars(schema, room);
    // A reference would point into the other tool's schema.
    return room < 0 || JSON.stringify(schema).includes('"$ref"') ? {} : schema;
  };
  return {
    type: 'object',
    properties: Object.fromEntries(parameters.map((parameter) => [parameter.name, describe(parameter)])),
    required: parameters.filter(({ isRequired }) => isRequired).map(({ name }) => name),
  };
}
