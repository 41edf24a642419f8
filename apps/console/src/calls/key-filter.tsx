import type { ReactNode } from 'react';
import { revealHidden } from '#shared/contracts';
import { ChoiceFilter, type Binding } from '../ui/filters';
import { useKnownKeys } from './actor';

/** With a `prefix`, the value is an actor of the audit chain in place of a key's id. */
export function KeyFilter({ prefix = '', ...binding }: Binding & { prefix?: string }): ReactNode {
  const keys = useKnownKeys();
  const byName = Map.groupBy(keys, ({ name }) => name);
  const data = keys.map(({ id, name }) => ({
    value: prefix + id,
    label: revealHidden(name) + (byName.get(name)?.length === 1 ? '' : ` …${id.slice(-8)}`),
  }));
  // The URL may name a key that was erased, or an actor that is no key.
  const { value } = binding;
  if (value && !data.some((choice) => choice.value === value))
    data.push({ value, label: revealHidden(value) });
  return <ChoiceFilter label="Key" data={data} {...binding} />;
}
