import { basename, join } from 'node:path';
import { z } from 'zod';
import { SETTING_GROUPS, variableName } from '#platform/config';
import { MIB } from '#shared/contracts';
import { code, page, table } from './markdown.js';

function describeDefault(name: string, schema: z.ZodType): string {
  const value = schema.parse(undefined);
  if (typeof value === 'number' && name.endsWith('Bytes') && value % MIB === 0)
    return `${code(value)} (${value / MIB} MiB)`;
  const text = [(value ?? []) as string | number | string[]].flat().join();
  return text && code(name === 'home' ? join('~', basename(text)) : text);
}

function settingRow([name, schema]: [string, z.ZodType]): string[] {
  const { enum: values } = z.toJSONSchema(schema, { io: 'input' });
  const choices = values ? ` One of ${values.map(code).join(', ')}.` : '';
  return [code(variableName(name)), describeDefault(name, schema), (schema.description ?? '') + choices];
}

export function generateSettingsPage(): string {
  return page([
    '# Settings',
    'Each setting is an environment variable:',
    '```sh\nSKILLYARD_PORT=8080 SKILLYARD_RETENTION_DAYS=90 npm start\n```',
    "Add `_FILE` to a variable's name to read the value from a file. Lists are separated by commas. Give gateways and workers the same values.",
    ...Object.entries(SETTING_GROUPS).flatMap(([heading, group]) => [
      `## ${heading}`,
      table(['Variable', 'Default', 'Meaning'], Object.entries<z.ZodType>(group).map(settingRow)),
    ]),
  ]);
}
