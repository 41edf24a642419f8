import { Group, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { parsePeriodBound, type PeriodBound } from '#shared/contracts';
import type { Binding } from './filters';

/** A date input reports a year while its digits are still being typed. */
const FIRST_DAY = '1970-01-01';

interface Typed {
  day: string;
  time: string;
}

function toValue(bound: PeriodBound, { day, time }: Typed): string | undefined {
  return day < FIRST_DAY ? undefined : parsePeriodBound(bound, time ? `${day}T${time}:00` : day);
}

/** Midnight is shown as a whole day: the day that it starts for `since`, and the day that it ends for `until`. */
function toTyped(bound: PeriodBound, value: string | undefined): Typed {
  const date = new Date(value ?? NaN);
  if (Number.isNaN(date.getTime())) return { day: '', time: '' };
  const isMidnight = date.getHours() === 0 && date.getMinutes() === 0;
  if (isMidnight && bound === 'until') date.setDate(date.getDate() - 1);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  return { day: local.slice(0, 10), time: isMidnight ? '' : local.slice(11, 16) };
}

function BoundFilter({
  bound,
  label,
  value,
  onChange,
}: Binding & { bound: PeriodBound; label: string }): ReactNode {
  // The focused inputs show what was typed, which may be incomplete.
  const [typed, setTyped] = useState<Typed>();
  const shown = typed ?? toTyped(bound, value);
  const change = (part: Partial<Typed>): void => {
    const next = { ...shown, ...part };
    setTyped(next);
    onChange(toValue(bound, next) ?? null);
  };
  return (
    <Group
      gap={4}
      wrap="nowrap"
      flex="1 1 20rem"
      onBlur={({ currentTarget, relatedTarget }) =>
        !currentTarget.contains(relatedTarget) && setTyped(undefined)
      }
    >
      <TextInput
        type="date"
        aria-label={label}
        leftSection={label}
        leftSectionWidth={52}
        flex={3}
        max="9999-12-30"
        value={shown.day}
        onChange={({ currentTarget }) => change({ day: currentTarget.value })}
      />
      <TextInput
        type="time"
        aria-label={`${label} time`}
        flex={2}
        disabled={!shown.day}
        value={shown.time}
        onChange={({ currentTarget }) => change({ time: currentTarget.value })}
      />
    </Group>
  );
}

/** From and Until, for a `FilterBar`. The time is optional. */
export function PeriodFilter({ bind }: { bind: (bound: PeriodBound) => Binding }): ReactNode {
  return (
    <Group gap="xs" flex="1 1 100%">
      <BoundFilter bound="since" label="From" {...bind('since')} />
      <BoundFilter bound="until" label="Until" {...bind('until')} />
    </Group>
  );
}
