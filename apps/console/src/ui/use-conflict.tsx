import { Alert, Checkbox, Stack } from '@mantine/core';
import { structuredPatch } from 'diff';
import { useState, type ReactNode } from 'react';
import { ifUnchanged, SkillyardError, type Versioned } from '#shared/sdk';
import { Diff } from './diff';
import { formatJson } from './format';

interface Conflict<Value> {
  base: Versioned<Value>;
  theirs: Versioned<Value>;
  isOverruled: boolean;
}

interface GuardedEdit {
  /** Sends an edit with the headers that refuse it if it is stale. */
  send: <Reply>(edit: (headers: Record<string, string>) => Promise<Reply>) => Promise<Reply>;
  /** After such a refusal: the other change, and the choice to save over it. */
  notice: ReactNode;
}

function diffJson(before: unknown, after: unknown): string {
  const { hunks } = structuredPatch('', '', `${formatJson(before)}\n`, `${formatJson(after)}\n`);
  return hunks.map(({ lines }) => lines.join('\n')).join('\n@@\n');
}

/** Guards an edit that started from `base`. `pick` selects what people edit, and so what is compared. */
export function useConflict<Value>(base: Versioned<Value>, pick: (value: Value) => unknown): GuardedEdit {
  const [last, setConflict] = useState<Conflict<Value>>();
  const conflict = last?.base.etag === base.etag ? last : undefined;
  const send: GuardedEdit['send'] = async (edit) => {
    try {
      return await edit(ifUnchanged(conflict?.isOverruled ? conflict.theirs.etag : base.etag));
    } catch (error) {
      if (error instanceof SkillyardError && error.code === 'stale_edit') {
        const theirs = { value: error.problem?.current, etag: error.problem?.etag } as Versioned<Value>;
        setConflict({ base, theirs, isOverruled: false });
      }
      throw error;
    }
  };
  if (!conflict) return { send, notice: null };
  const difference = diffJson(pick(base.value), pick(conflict.theirs.value));
  const notice = (
    <Alert color="yellow" title="Their change" styles={{ body: { minWidth: 0 } }}>
      <Stack gap="xs">
        {difference ? <Diff text={difference} /> : 'It was saved again, with the same content.'}
        <Checkbox
          label="Save my edit over it"
          description="Your edit is still in the form. Add whatever you want to keep of theirs."
          checked={conflict.isOverruled}
          onChange={({ target }) => setConflict({ ...conflict, isOverruled: target.checked })}
        />
      </Stack>
    </Alert>
  );
  return { send, notice };
}
