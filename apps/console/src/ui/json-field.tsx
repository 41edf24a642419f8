import type { ComponentProps, ReactNode } from 'react';
import { Textarea } from './inputs';

export function JsonField(props: ComponentProps<typeof Textarea>): ReactNode {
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
