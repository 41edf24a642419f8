import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import type { JsonObject } from '#shared/contracts';
import { CodeBlock } from '../ui/code-block';
import { DescriptionList } from '../ui/description-list';
import { formatJson } from '../ui/format';
import { TextLink } from '../ui/links';

const isTexts = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === 'string');

function renderValue(name: string, value: unknown): ReactNode {
  if (name === 'calls' && Array.isArray(value) && value.every(isTexts)) {
    return value.map((ids, run) => (
      <Group key={run} gap="xs">
        Session {run + 1}:
        {ids.map((id, step) => (
          <TextLink key={id} to={`/calls/${id}`}>
            step {step + 1}
          </TextLink>
        ))}
      </Group>
    ));
  }
  if (name === 'call' && typeof value === 'string')
    return <TextLink to={`/calls/${value}`}>{value}</TextLink>;
  if (isTexts(value)) return value.join(', ');
  if (typeof value === 'string') return value.includes('\n') ? <CodeBlock text={value} /> : value;
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value !== 'object' || value === null) return value as number | null;
  return Array.isArray(value) ? (
    <CodeBlock text={formatJson(value)} />
  ) : (
    <Evidence evidence={value as JsonObject} />
  );
}

/** Evidence differs by origin, so the layout follows each value's shape. */
export function Evidence({ evidence }: { evidence: JsonObject }): ReactNode {
  const facts = Object.entries(evidence).map(
    ([name, value]) => [name.charAt(0).toUpperCase() + name.slice(1), renderValue(name, value)] as const,
  );
  return <DescriptionList of={Object.fromEntries(facts)} />;
}
