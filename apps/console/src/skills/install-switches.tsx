import { SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import type { SkillSwitches } from '#shared/contracts';
import type { Fields } from '../ui/form';
import { Select } from '../ui/inputs';

export type SwitchesQuery = Partial<Record<keyof SkillSwitches, string>>;

const CHOICES = [
  { value: 'true', label: 'Yes' },
  { value: 'false', label: 'No' },
];

export function readSwitches(fields: Fields): SwitchesQuery {
  return { enabled: fields.text('enabled'), repeatable: fields.text('repeatable') };
}

/** Each may be left blank, so that a new version keeps the skill's setting. */
export function SwitchesInput(): ReactNode {
  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }}>
      <Select
        name="enabled"
        label="Enabled"
        description="Its tools can be called."
        placeholder="Unchanged (yes, if new)"
        data={CHOICES}
        clearable
      />
      <Select
        name="repeatable"
        label="Repeatable"
        description="A lost call may start again."
        placeholder="Unchanged (no, if new)"
        data={CHOICES}
        clearable
      />
    </SimpleGrid>
  );
}
