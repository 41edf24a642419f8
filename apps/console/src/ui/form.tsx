import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';

/** A submitted form. A field left blank is undefined, which a JSON body leaves out. */
export class Fields {
  constructor(private readonly data: FormData) {}

  /** Untrimmed, for secrets and prose. */
  exact(name: string): string | undefined {
    const value = this.data.get(name);
    return typeof value === 'string' && value ? value : undefined;
  }

  text(name: string): string | undefined {
    return this.exact(name)?.trim() || undefined;
  }

  list(name: string): string[] | undefined {
    return this.text(name)
      ?.split(/[\s,]+/)
      .filter(Boolean);
  }

  flag(name: string): boolean {
    return this.data.has(name);
  }

  files(name: string): File[] {
    return this.data
      .getAll(name)
      .filter((value): value is File => value instanceof File && value.name !== '');
  }
}

export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`${what} is not JSON: ${(cause as Error).message}`, { cause });
  }
}

export function Form({
  onSubmit,
  children,
}: {
  onSubmit: (fields: Fields) => void;
  children: ReactNode;
}): ReactNode {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(new Fields(new FormData(event.currentTarget)));
      }}
    >
      <Stack gap="sm">{children}</Stack>
    </form>
  );
}
