import { Button, Switch } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Activity, Download, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { unchecked } from '#shared/sdk';
import { usePages } from '../api/hooks';
import { STATUSES, TIERS } from '../ui/badges';
import { ListTable } from '../ui/data-table';
import { Empty } from '../ui/empty';
import { ChoiceFilter, FilterBar, TextFilter, useFilters } from '../ui/filters';
import { withQuery } from '../ui/links';
import { Page } from '../ui/page';
import { PeriodFilter } from '../ui/period-filter';
import { CALL, CALLER, STATUS, TIER, TOOK, WHEN } from './call-columns';
import { KeyFilter } from './key-filter';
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
  const calls = usePages('/v1/activity', query, isLive);
  return (
    <Page
      title="Calls"
      about="Every use of a tool and every refusal, newest first, for as long as they are kept."
      actions={
        <>
          {isSet && (
            <Button variant="subtle" size="compact-sm" onClick={clear}>
              Clear filters
            </Button>
          )}
          <Switch label="Live" checked={isLive} onChange={toggle} />
          <Button
            component="a"
            href={withQuery('/v1/activity/export.csv', values)}
            download
            variant="default"
            leftSection={<Download />}
          >
            Export CSV
          </Button>
        </>
      }
    >
      <FilterBar>
        <ToolFilter {...bind('tool')} />
        <ChoiceFilter label="Tier" data={TIERS} {...bind('tier')} />
        <ChoiceFilter label="Status" data={STATUS_CHOICES} {...bind('status')} />
        <KeyFilter {...bind('keyId')} />
        <TextFilter label="User" {...bind('user')} />
        <TextFilter label="Session" {...bind('session')} />
        <PeriodFilter bind={bind} />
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
