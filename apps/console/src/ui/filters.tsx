import { Button, Group, Select, TextInput, type ComboboxData } from '@mantine/core';
import { useDebouncedCallback, useDisclosure } from '@mantine/hooks';
import { ListFilter } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';

export interface Filters<Name extends string> {
  values: Partial<Record<Name, string>>;
  isSet: boolean;
  clear: () => void;
  /** The props of the input for one filter. */
  bind: (name: Name) => Binding;
}

export interface Binding {
  value: string | undefined;
  onChange: (value: string | null) => void;
}

/** Filters that live in the URL, so that a view can be shared. */
export function useFilters<Name extends string>(...names: Name[]): Filters<Name> {
  const [params, setParams] = useSearchParams();
  const entries = [...params].filter(([name, value]) => value && names.includes(name as Name));
  const values = Object.fromEntries(entries) as Filters<Name>['values'];
  const set = (name: Name, value: string | null): void => {
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true, preventScrollReset: true });
  };
  return {
    values,
    isSet: entries.length > 0,
    clear: () => setParams({}),
    bind: (name) => ({ value: values[name], onChange: (value) => set(name, value) }),
  };
}

/** Folded away on a phone. */
export function FilterBar({ children }: { children: ReactNode }): ReactNode {
  const [isOpen, { toggle }] = useDisclosure();
  return (
    <>
      <Button
        variant="default"
        hiddenFrom="sm"
        leftSection={<ListFilter />}
        onClick={toggle}
        aria-expanded={isOpen}
      >
        Filters
      </Button>
      <Group role="search" gap="xs" visibleFrom={isOpen ? undefined : 'sm'}>
        {children}
      </Group>
    </>
  );
}

const FLEX = '1 1 9rem';

type FilterProps = Binding & { label: string };

export function ChoiceFilter({
  label,
  value,
  onChange,
  data,
}: FilterProps & { data: ComboboxData }): ReactNode {
  return (
    <Select
      aria-label={label}
      placeholder={label}
      flex={FLEX}
      data={data}
      value={value ?? null}
      onChange={onChange}
      clearable
      searchable
    />
  );
}

export function TextFilter({ label, value, onChange }: FilterProps): ReactNode {
  // A focused input shows the typed text; the URL is updated a moment later.
  const [typed, setTyped] = useState<string>();
  const apply = useDebouncedCallback((text: string) => onChange(text.trim()), 250);
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      flex={FLEX}
      maxLength={200}
      value={typed ?? value ?? ''}
      onChange={({ currentTarget }) => {
        setTyped(currentTarget.value);
        apply(currentTarget.value);
      }}
      onBlur={() => {
        apply.flush();
        setTyped(undefined);
      }}
    />
  );
}
