import {
  asArray,
  mapSubschemas,
  asObject,
  flattenToObjectSchema,
  type FormField,
  type HttpBody,
  type JsonObject,
} from '#shared/contracts';
import { mergeAllOf } from './composition.js';
import { defaultValue } from './defaults.js';
import { dereference, asString } from './document.js';
import { FILE_REFERENCE, fileField, fileSchema, isBinary } from './file-fields.js';
import { withDefault, type Inputs } from './inputs.js';
import { isFormType, isJsonType, isMultipartType, preferredType } from './media-types.js';
import { inlineSchema, requestSchema } from './schema.js';

const JSON_PATCH = /^application\/json-patch\+json/i;
const OBJECT_PATCHES = [/^application\/merge-patch\+json/i, /^application\/json *(;|$)/i];
const PATCH_OPERATIONS = {
  type: 'array',
  description: 'A JSON Patch, such as [{"op": "replace", "path": "/a/b", "value": 1}].',
  items: { type: 'object' },
};

/** Whether an inlined schema allows more than one list of fields. Argument names follow from this, so it must not change. */
function isOpen(schema: JsonObject): boolean {
  const hasChoices = ['anyOf', 'oneOf', 'additionalProperties', 'patternProperties'].some(
    (key) => schema[key],
  );
  return hasChoices || (schema.nullable === true && (!schema.type || Boolean(schema.allOf)));
}

/** The fields of the schemas that extend a base with a discriminator, any of which may be sent in its place. */
function subtypeFields(document: JsonObject, base: JsonObject): JsonObject {
  if (!base.$ref || !dereference(document, base).discriminator) return {};
  const subtypes = Object.values(
    asObject(document.definitions ?? asObject(document.components).schemas),
  ).filter((schema) => asArray(asObject(schema).allOf).some((part) => asObject(part).$ref === base.$ref));
  return flattenToObjectSchema(requestSchema(inlineSchema(document, { anyOf: subtypes }))).properties;
}

/** One content type of a request body. */
class Media {
  readonly inlined: JsonObject;
  readonly schema: JsonObject;

  constructor(
    private readonly document: JsonObject,
    readonly type: string,
    private readonly media: JsonObject,
  ) {
    this.inlined = inlineSchema(document, media.schema);
    this.schema = requestSchema(this.inlined);
  }

  /** The fields, or undefined if the body is not a list of fields. */
  fields(): { properties: JsonObject; required: Set<string> } | undefined {
    const { properties, required } = flattenToObjectSchema(this.schema);
    if (isOpen(this.inlined) || Object.keys(properties).length === 0) return undefined;
    const names = Object.keys(properties);
    if (Number(this.schema.minProperties) >= names.length) required.push(...names);
    const more = [
      ...Object.entries(subtypeFields(this.document, asObject(this.media.schema))),
      ...required.map((name): [string, unknown] => [name, {}]),
    ];
    for (const [name, schema] of more) if (!Object.hasOwn(properties, name)) properties[name] = schema;
    return { properties, required: new Set(required) };
  }

  /** How a field is sent, and what a caller may give for it. */
  field(name: string, schema: JsonObject): { field: FormField; schema: JsonObject } {
    const encoding = asObject(asObject(this.media.encoding)[name]);
    const file = isMultipartType(this.type) && fileField(this.document, schema, encoding);
    if (file) return { field: { name, ...file.marks }, schema: file.schema };
    const [contentType = ''] = asString(encoding.contentType).split(',');
    const isJson = isJsonType(contentType) && schema.type !== 'string';
    const field = {
      name,
      style: asString(encoding.style) || (isJson ? 'json' : undefined),
      explode: encoding.explode as boolean | undefined,
      contentType: /^[\w.+-]+\/[\w.+-]+/.exec(contentType)?.[0],
    };
    return { field, schema };
  }

  /** The whole form as one argument, with its fields wherever among its choices they are. */
  wholeForm(): { fields: FormField[]; schema: JsonObject } {
    const fields: FormField[] = [];
    const visit = (schema: JsonObject): JsonObject => {
      const node = mapSubschemas(schema, (child, keyword) =>
        /^a(ny|ll)Of$/.test(keyword) ? visit(child) : child,
      );
      if (!node.properties) return node;
      const properties = Object.entries(asObject(node.properties)).map(([name, given]) => {
        const { field, schema } = this.field(name, asObject(given));
        fields.push(field);
        return [name, schema] as const;
      });
      return { ...node, properties: Object.fromEntries(properties) };
    };
    return { schema: visit(this.schema), fields };
  }
}

/** Adds a request body's arguments: each of its fields if it is a list of fields, or else the one argument `body`. */
export class BodyReader {
  private readonly content: JsonObject;
  private readonly types: string[];
  private readonly isRequired: boolean;

  constructor(
    private readonly document: JsonObject,
    private readonly method: string,
    private readonly requestBody: JsonObject,
    private readonly inputs: Inputs,
  ) {
    this.content = asObject(requestBody.content);
    this.types = Object.keys(this.content);
    this.isRequired = requestBody.required === true;
  }

  read(): HttpBody | undefined {
    const type = preferredType(this.content);
    if (!type) return undefined;
    const isAnyType = /^(\*|application)\/[^/]*\*/.test(type);
    if (!isAnyType && !isJsonType(type) && !isFormType(type)) return this.asFile(type);
    const media = this.media(type);
    if (!isFormType(type) && isBinary(media.schema)) return this.asFile(type);
    const objectPatch = OBJECT_PATCHES.flatMap((pattern) =>
      this.types.filter((each) => pattern.test(each)),
    )[0];
    const fields = media.fields();
    const declared = isAnyType ? 'application/json' : type;
    if (fields) {
      this.addFields(media, fields.properties, fields.required);
      // A JSON Patch is a list, so it cannot be these fields.
      return { contentType: (JSON_PATCH.test(type) && objectPatch) || declared, isRequired: this.isRequired };
    }
    if (isFormType(type)) {
      const { schema, fields } = media.wholeForm();
      return { ...this.asOneArgument(type, schema), fields };
    }
    const listPatch = this.types.find((each) => JSON_PATCH.test(each));
    if (this.method === 'PATCH' && listPatch && objectPatch) return this.asPatch(objectPatch, listPatch);
    return this.asOneArgument((JSON_PATCH.test(type) && objectPatch) || declared, media.schema);
  }

  private media(type: string): Media {
    return new Media(this.document, type, asObject(this.content[type]));
  }

  private asOneArgument(contentType: string, schema: JsonObject): HttpBody {
    const { isRequired } = this;
    return { contentType, isRequired, argument: this.inputs.add('body', 'request', schema, isRequired) };
  }

  private asFile(type: string): HttpBody {
    // Swagger 2 has JSON as the type of any body whose operation names none.
    const raw = this.types.filter((each) => !isJsonType(each) && !isFormType(each));
    const fileTypes = raw.length > 0 ? raw : this.document.swagger ? ['application/octet-stream'] : [type];
    const description =
      `${asString(this.requestBody.description)} The body, as ${fileTypes.join(' or ')}.`.trim();
    const contentType = fileTypes.find((each) => !each.includes('*')) ?? 'application/octet-stream';
    return { ...this.asOneArgument(contentType, fileSchema({ description })), fileTypes };
  }

  /** The value's shape picks the type: a list is a JSON Patch, and an object is merged. */
  private asPatch(objectType: string, listType: string): HttpBody {
    const { schema } = this.media(objectType);
    const merged = { ...schema, description: 'The fields to change. They are merged into what is there.' };
    const takes = schema.type === 'array' ? schema : { anyOf: [merged, PATCH_OPERATIONS] };
    return { ...this.asOneArgument(objectType, takes), listContentType: listType };
  }

  private addFields(media: Media, properties: JsonObject, required: Set<string>): void {
    const uploads = this.findAlternativeUploads(media);
    const declared = asObject(mergeAllOf(media.inlined).properties);
    for (const [name, given] of Object.entries(properties)) {
      const { field, schema } = media.field(name, asObject(given));
      const isRequired = this.isRequired && required.has(name);
      const fills = isRequired && this.method !== 'PATCH' && !field.isFile;
      const upload = uploads.get(name);
      uploads.delete(name);
      this.inputs.addParameter(
        { ...field, in: 'body', ...upload?.field },
        withDefault(
          upload ? { anyOf: [schema, upload.schema] } : schema,
          fills ? defaultValue(asObject(declared[name])) : undefined,
        ),
        isRequired,
      );
    }
    for (const { field, schema } of uploads.values())
      this.inputs.addParameter({ ...field, in: 'body' }, schema, false);
  }

  /** The files of a multipart form that is offered beside another type. The form is sent when a file is given. */
  private findAlternativeUploads({ type }: Media): Map<string, { field: FormField; schema: JsonObject }> {
    const multipart = this.types.find(isMultipartType);
    if (!multipart || multipart === type) return new Map();
    const form = this.media(multipart);
    return new Map(
      Object.entries(flattenToObjectSchema(form.schema).properties).flatMap(([name, given]) => {
        const { isFile, takesFile, fileTypes } = form.field(name, asObject(given)).field;
        const schema = asObject(given).items ? { type: 'array', items: FILE_REFERENCE } : FILE_REFERENCE;
        return (isFile ?? takesFile) ? [[name, { field: { name, takesFile: true, fileTypes }, schema }]] : [];
      }),
    );
  }
}
