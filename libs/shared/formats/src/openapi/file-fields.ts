import { z } from 'zod';
import { fileReferenceSchema, asArray, asObject, type FormField, type JsonObject } from '#shared/contracts';
import { asText } from '../reading/documents.js';
import { asString } from './document.js';
import { isJsonType } from './media-types.js';

const { $schema, ...referenceSchema } = z.toJSONSchema(fileReferenceSchema);
export const FILE_REFERENCE: JsonObject = referenceSchema;

const OCTET_STREAM = 'application/octet-stream';

const allowsType = ({ type }: JsonObject, wanted: string): boolean => [type].flat().includes(wanted);
const isUntyped = (schema: JsonObject): boolean => Object.keys(schema).every((key) => key === 'description');
const isBase64 = ({ format, contentEncoding }: JsonObject): boolean =>
  [format, contentEncoding].some((name) => name === 'byte' || name === 'base64');

/** Whether a request schema stands for raw bytes, as OpenAPI 3.0 or 3.1 marks that. */
export function isBinary(schema: JsonObject): boolean {
  const mediaType = asString(schema.contentMediaType);
  if (allowsType(schema, 'array') || isBase64(schema)) return false;
  return schema.format === 'binary' || (mediaType !== '' && !isJsonType(mediaType));
}

/** The schemas of single values, inside any lists and choices. */
function leafSchemas(schema: JsonObject): JsonObject[] {
  if (schema.anyOf) return asArray(schema.anyOf).map(asObject).flatMap(leafSchemas);
  if (allowsType(schema, 'array') || schema.items) return leafSchemas(asObject(schema.items));
  return schema.type === 'null' ? [] : [schema];
}

/** What a caller may give for a file: its text, or a reference. */
export function fileSchema(schema: JsonObject): JsonObject {
  const text = { type: 'string', description: "The file's text." };
  return {
    ...('description' in schema && { description: schema.description }),
    anyOf: [FILE_REFERENCE, text, ...(allowsType(schema, 'null') ? [{ type: 'null' }] : [])],
  };
}

function mapLeaves(schema: JsonObject, change: (leaf: JsonObject) => JsonObject): JsonObject {
  if (schema.anyOf) {
    const choices = asArray(schema.anyOf).map((choice) => mapLeaves(asObject(choice), change));
    const anyOf = choices.flatMap((choice) =>
      Object.keys(choice).join() === 'anyOf' ? choice.anyOf : choice,
    );
    return { ...schema, anyOf };
  }
  if (allowsType(schema, 'array') || schema.items)
    return { ...schema, items: mapLeaves(asObject(schema.items), change) };
  return schema.type === 'null' ? schema : change(schema);
}

export interface FileField {
  schema: JsonObject;
  marks: Pick<FormField, 'isFile' | 'takesFile' | 'fileTypes'>;
}

/** A multipart field's file form, or undefined if nothing marks the field as a file. */
export function fileField(
  document: JsonObject,
  schema: JsonObject,
  encoding: JsonObject,
): FileField | undefined {
  const encodedAs = asString(encoding.contentType)
    .split(/(?:(?<! ) +)?, */)
    .filter(Boolean);
  const isEncodedAsFile = encodedAs.some((type) => !isJsonType(type) && !/^text\/plain|xml/i.test(type));
  // From 3.1 on, a part with no type is binary.
  const untypedIsBinary = /^3\.[1-9]/.test(asText(document.openapi)) && !encodedAs.some(isJsonType);
  const isFile = (leaf: JsonObject): boolean =>
    isBinary(leaf) ||
    (isUntyped(leaf) && (untypedIsBinary || isEncodedAsFile)) ||
    (isEncodedAsFile && allowsType(leaf, 'string') && !isBase64(leaf));
  const leaves = leafSchemas(schema);
  if (!leaves.some((leaf) => isFile(leaf) || isBase64(leaf))) return undefined;
  const fileTypes = [...encodedAs, ...leaves.map((leaf) => asString(leaf.contentMediaType))].filter(
    (type) => type !== '' && type !== OCTET_STREAM,
  );
  return {
    schema: mapLeaves(schema, (leaf) => {
      if (isFile(leaf)) return fileSchema(leaf);
      return isBase64(leaf) ? { anyOf: [FILE_REFERENCE, leaf] } : leaf;
    }),
    marks: {
      // Where a field is a file or, say, a URL, text is the URL.
      ...(leaves.every(isFile) ? { isFile: true } : { takesFile: true }),
      ...(fileTypes.length > 0 && { fileTypes }),
    },
  };
}
