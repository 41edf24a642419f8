import { Stack, Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { structuredPatch } from 'diff';
import { memo, type ReactNode } from 'react';
import type { SkillFiles } from '#shared/contracts';
import { useGet } from '../api/hooks';
import { Diff } from '../ui/diff';

type Files = SkillFiles['files'];

const DIFF_TIMEOUT_MS = 500;

export function useFiles(name: string, digest: string): UseQueryResult<SkillFiles> {
  return useGet('/v1/skills/{name}/versions/{digest}/files', { params: { name, digest } });
}

function FileChange({
  before = '',
  after = '',
}: Partial<Record<'before' | 'after', Files[string]>>): ReactNode {
  if (typeof before !== 'string' || typeof after !== 'string')
    return (
      <Text size="sm" c="dimmed">
        A binary file.
      </Text>
    );
  const patch = structuredPatch('', '', before, after, '', '', { timeout: DIFF_TIMEOUT_MS });
  if (!patch)
    return (
      <Text size="sm" c="dimmed">
        It changed too much to compare here.
      </Text>
    );
  return (
    <Diff text={patch.hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines]).join('\n')} />
  );
}

export const Changes = memo(function Changes(props: { before: Files; after: Files }): ReactNode {
  const [before, after] = [new Map(Object.entries(props.before)), new Map(Object.entries(props.after))];
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => JSON.stringify(before.get(name)) !== JSON.stringify(after.get(name)),
  );
  return (
    <Stack>
      {changed.length === 0 && (
        <Text size="sm" c="dimmed">
          The files are the same.
        </Text>
      )}
      {changed.sort().map((name) => (
        <div key={name}>
          <Text size="xs" ff="monospace" mb={4}>
            {name}
            {!before.has(name) && ' (new)'}
            {!after.has(name) && ' (removed)'}
          </Text>
          <FileChange before={before.get(name)} after={after.get(name)} />
        </div>
      ))}
    </Stack>
  );
});
