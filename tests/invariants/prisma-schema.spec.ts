import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { getSchema } from '@mrleebo/prisma-ast';
import { Stack } from '../support/stack.js';

// Prisma's own comparison needs its schema engine, which is a download.

const stack = Stack.shared();

const TYPES: Record<string, string> = {
  BigInt: 'bigint',
  Boolean: 'boolean',
  Bytes: 'bytea',
  Int: 'integer',
  Json: 'jsonb',
  String: 'text',
};

const source = readdirSync('prisma/schema').map((file) => readFileSync(`prisma/schema/${file}`, 'utf8'));
const models: any[] = getSchema(source.join('\n')).list.filter(({ type }) => type === 'model');

const findModel = (name: unknown) => models.find((model) => model.name === name);
const listFields = (model: any): any[] => model.properties.filter(({ type }: any) => type === 'field');

/** The arguments of a model's or a field's attribute, or undefined if it has no such attribute. */
function readAttribute(holder: any, name: string): any[] | undefined {
  const found = (holder.properties ?? holder.attributes ?? []).find(
    (item: any) => item.type === 'attribute' && item.name === name,
  );
  return found && (found.args ?? []).map(({ value }: any) => value);
}

const sqlName = (holder: any): string => JSON.parse(readAttribute(holder, 'map')?.[0] ?? `"${holder.name}"`);

const columnList = (model: any, names: string[]) =>
  names.map((name) => sqlName(listFields(model).find((field) => field.name === name))).join(', ');

function sqlType(field: any): string {
  if (field.fieldType.name === 'Unsupported') return JSON.parse(field.fieldType.params[0]);
  if (readAttribute(field, 'Uuid')) return field.array ? 'uuid[]' : 'uuid';
  const precision = readAttribute(field, 'Timestamptz');
  if (precision) return `timestamp(${precision[0]}) with time zone`;
  return TYPES[field.fieldType] + (field.array ? '[]' : '');
}

/** A model's columns and keys, in the words of the query below. */
function describeModel(model: any): string[] {
  const fields = listFields(model);
  const columns = fields
    .filter(({ fieldType }) => !findModel(fieldType))
    .map((field) => `${sqlName(field)} ${sqlType(field)} ${field.optional ? 'NULL' : 'NOT NULL'}`);
  const key = readAttribute(model, 'id')?.[0].args ?? [
    fields.find((field) => readAttribute(field, 'id')).name,
  ];
  const foreignKeys = fields.flatMap((field) => {
    const options = (readAttribute(field, 'relation') ?? []).map(({ key, value }) => [key, value]);
    const { fields: own, references, onUpdate, onDelete } = Object.fromEntries(options);
    if (!own) return [];
    const parent = findModel(field.fieldType);
    const target = `${sqlName(parent)}(${columnList(parent, references.args)})`;
    const actions = Object.entries({ UPDATE: onUpdate, DELETE: onDelete })
      .filter(([, action]) => action !== 'NoAction')
      .map(([event, action]) => ` ON ${event} ${action?.toUpperCase()}`);
    return `FOREIGN KEY (${columnList(model, own.args)}) REFERENCES ${target}${actions.join('')}`;
  });
  return [...columns, `PRIMARY KEY (${columnList(model, key)})`, ...foreignKeys];
}

test('the Prisma schema has the tables, columns and keys that the migrations make', async () => {
  const migrated = await stack.sql(
    `SELECT relname || ': ' || replace(fact, '"', '') AS fact FROM pg_class c, LATERAL (
       SELECT concat_ws(' ', attname, format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN 'NOT' END, 'NULL')
       FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
       UNION ALL
       SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('p', 'f')) facts (fact)
     WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND relname <> 'migrations'`,
  );
  const declared = models.flatMap((model) =>
    describeModel(model).map((fact) => `${sqlName(model)}: ${fact}`),
  );
  expect(declared).toContain('calls: FOREIGN KEY (tenant_id) REFERENCES tenants(id) ON DELETE CASCADE');
  expect(declared.sort()).toEqual(migrated.map(({ fact }) => fact).sort());
});
