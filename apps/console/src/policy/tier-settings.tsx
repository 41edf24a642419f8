import { Checkbox, Paper } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Tier, TierDefaults, TierOverrides } from '#shared/contracts';
import { TierBadge, TIERS } from '../ui/badges';
import { DataTable, type Column } from '../ui/data-table';
import { NumberInput } from '../ui/inputs';

export function TierSettings({
  tiers,
  defaults,
  onChange,
}: {
  tiers: TierOverrides;
  defaults: TierDefaults | undefined;
  onChange: (tiers: TierOverrides) => void;
}): ReactNode {
  const set = (tier: Tier, change: TierOverrides[Tier]): void =>
    onChange({ ...tiers, [tier]: { ...tiers[tier], ...change } });
  const flag = (title: string, name: 'audited' | 'riskCheck'): Column<Tier> => ({
    title,
    cell: (tier) => (
      <Checkbox
        aria-label={`${title}: ${tier}`}
        disabled={defaults?.[tier][name]}
        checked={Boolean(defaults?.[tier][name]) || Boolean(tiers[tier]?.[name])}
        onChange={({ target }) => set(tier, { [name]: target.checked || undefined })}
      />
    ),
  });
  return (
    <Paper component="details" p="md" open={Object.keys(tiers).length > 0}>
      <summary>Tighten whole tiers</summary>
      <DataTable
        dense
        rows={TIERS}
        rowKey={(tier) => tier}
        columns={[
          { title: 'Tier', cell: (tier) => <TierBadge tier={tier} /> },
          flag('Audit', 'audited'),
          flag('Check risk', 'riskCheck'),
          {
            title: 'Per hour',
            cell: (tier) => (
              <NumberInput
                aria-label={`Calls an hour: ${tier}`}
                size="xs"
                miw={76}
                maw={200}
                path={`tiers.${tier}.perHour`}
                placeholder={defaults && String(defaults[tier].perHour ?? 'No limit')}
                value={tiers[tier]?.perHour ?? ''}
                onChange={({ target }) =>
                  set(tier, { perHour: target.value ? Number(target.value) : undefined })
                }
              />
            ),
          },
        ]}
      />
    </Paper>
  );
}
