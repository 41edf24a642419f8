import { Button, Switch } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Activity, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { unchecked } from '#shared/sdk';
import { usePages } from '../api/hooks';
import { STATUSES, TIERS } from '../ui/badges';
import { ListTable } from '../ui/data-table';
import { Empty } from '../ui/empty';
import { ChoiceFilter, FilterBar, TextFilter, TimeFilter, useFilters } from '../ui/filters';
import { Page } from '../ui/page';
import { useKnownKeys } from './actor';
import { CALL, CALLER, STATUS, TIER, TOOK, WHEN } from './call-columns';
import { ToolFilter } from './tool-filter';

const STATUS_CHOICES = Object.entries(STATUSES).map(([value, { label }]) => ({ value, label }));

export default function CallsPage(): ReactNode {
  const { values, isSet, clear, bind } = useFilters(
    'tool',
    'tier',
    'status',
    'keyId',
    'user',
    'session',
    'parentId',
    'since',
    'until',
  );
  const [isLive, { toggle }] = useDisclosure(true);
  const query = { ...values, tier: unchecked(values.tier), status: unchecked(values.status) };
  const calls = usePages('/v1/calls', query, isLive);
  const keys = new Map(useKnownKeys().map(({ id, name }) => [id, name]));
  for (const id of [values.keyId, ...(calls.data ?? []).map(({ keyId }) => keyId)]) {
    if (id && !keys.has(id)) keys.set(id, `key …${id.slice(-8)}`);
  }
  return (
    <Page
      title="Calls"
      about="Every use of a tool, newest first."
      actions={
        <>
          {isSet && (
            <Button variant="subtle" size="compact-sm" onClick={clear}>
              Clear filters
            </Button>
          )}
          <Switch label="Live" checked={isLive} onChange={toggle} />
        </>
      }
    >
      <FilterBar>
        <ToolFilter {...bind('tool')} />
        <ChoiceFilter label="Tier" data={TIERS} {...bind('tier')} />
        <ChoiceFilter label="Status" data={STATUS_CHOICES} {...bind('status')} />
        <ChoiceFilter
          label="Key"
          data={[...keys].map(([value, label]) => ({ value, label }))}
          {...bind('keyId')}
        />
        <TextFilter label="User" {...bind('user')} />
        <TextFilter label="Session" {...bind('session')} />
        <TimeFilter label="From" {...bind('since')} />
        <TimeFilter label="Until" {...bind('until')} />
      </FilterBar>
      <ListTable
        query={calls}
        clickable
        rowKey={({ id }) => id}
        columns={[CALL, STATUS, TIER, CALLER, TOOK, WHEN]}
        empty={
          isSet ? (
            <Empty icon={SearchX} title="No call matches these filters" />
          ) : (
            <Empty icon={Activity} title="No calls yet">
              They appear here as they happen.
            </Empty>
          )
        }
      />
    </Page>
  );
}
