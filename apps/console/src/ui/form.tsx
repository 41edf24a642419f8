import { Stack } from '@mantine/core';
import { createContext, use, useCallback, useEffect, useRef, useState, type ReactNode } from 'react';
import { parseExactJson, revealHidden, type FieldIssue } from '#shared/contracts';
import { describeIssue, FieldError, listIssues } from '../api/error-wording';
import { Failure } from './failure';
import { Revealed } from './hidden-characters';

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

  number(name: string): number | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : Number(text);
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

/** `path` is that of the field that holds the text. */
export function parseJson(text: string, path: string): unknown {
  try {
    return parseExactJson(text);
  } catch (cause) {
    const { message } = cause as Error;
    throw new FieldError({
      path,
      message: cause instanceof SyntaxError ? `is not JSON (${message})` : message,
    });
  }
}

const IssuesContext = createContext<FieldIssue[]>([]);
/** An input announces its path through this function, whose result withdraws it. */
const AnnounceContext = createContext<((path: string) => () => void) | undefined>(undefined);

const isAbout = ({ path }: FieldIssue, field: string): boolean => `${path}.`.startsWith(`${field}.`);

/** What the surrounding form's error says about one field. The form's alert then leaves that out. */
export function useFieldError(path: string | undefined, label?: string): string | undefined {
  const announce = use(AnnounceContext);
  const issues = use(IssuesContext);
  useEffect(() => (path === undefined ? undefined : announce?.(path)), [announce, path]);
  if (path === undefined) return undefined;
  const own = issues
    .filter((issue) => isAbout(issue, path))
    .map((issue) => describeIssue({ ...issue, path: issue.path.slice(path.length) }, label));
  return revealHidden(own.join('; ')) || undefined;
}

interface FormProps {
  onSubmit: (fields: Fields) => void;
  /** Its issues are shown beside the inputs of `./inputs` that they name, and the rest above the buttons. */
  error?: Error | null;
  buttons?: ReactNode;
  children: ReactNode;
}

export function Form({ onSubmit, error, buttons, children }: FormProps): ReactNode {
  const [paths, setPaths] = useState<string[]>([]);
  const announce = useCallback((path: string) => {
    setPaths((known) => [...known, path]);
    return () => setPaths((known) => known.toSpliced(known.indexOf(path), 1));
  }, []);
  const issues = listIssues(error);
  const rest = issues.filter((issue) => !paths.some((path) => isAbout(issue, path)));
  const message = rest.map((issue) => describeIssue(issue)).join('\n');
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [error]);
  return (
    <form
      ref={form}
      onSubmit={(event) => {
        event.preventDefault();
        // React passes the event of a dialog's form on to the form that holds the dialog's button.
        event.stopPropagation();
        onSubmit(new Fields(new FormData(event.currentTarget)));
      }}
    >
      <Stack gap="sm">
        <AnnounceContext value={announce}>
          <IssuesContext value={issues}>
            <Revealed>{children}</Revealed>
          </IssuesContext>
        </AnnounceContext>
        {issues.length === 0 ? <Failure error={error} /> : message && <Failure error={{ message }} />}
        {buttons}
      </Stack>
    </form>
  );
}
