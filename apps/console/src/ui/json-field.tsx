import { Textarea, type TextareaProps } from '@mantine/core';
import type { ReactNode } from 'react';

export function JsonField(props: TextareaProps): ReactNode {
  return (
    <Textarea
      autosize
      minRows={2}
      maxRows={20}
      spellCheck={false}
      styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)' } }}
      {...props}
    />
  );
}
