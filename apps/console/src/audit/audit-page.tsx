import { Button, Drawer, Menu, Text, UnstyledButton } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Download, SearchX, ShieldCheck } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { checkAuditSearch, findAuditPerson, type AuditEntry } from '#shared/contracts';
import { unchecked } from '#shared/sdk';
import { api } from '../api/client';
import { usePages } from '../api/hooks';
import { Actor } from '../calls/actor';
import { KeyFilter } from '../calls/key-filter';
import { Breakable } from '../ui/breakable';
import { ListTable } from '../ui/data-table';
import { Empty } from '../ui/empty';
import { FilterBar, TextFilter, useFilters } from '../ui/filters';
import { formatCount } from '../ui/format';
import { withQuery } from '../ui/links';
import { Placeholder } from '../ui/loaded';
import { Page } from '../ui/page';
import { PeriodFilter } from '../ui/period-filter';
import { Time } from '../ui/time';
import { EntryDetail } from './entry-detail';
import { Omissions } from './unaudited-calls-notice';
import { PersonFilter } from './person-filter';
import { VerificationResult } from './verification-result';

const ENOUGH_MATCHES = 50;

function describeSubject({ details }: AuditEntry): string {
  return [details.tool, details.name, details.slug, details.user ?? details.email]
    .filter((part) => typeof part === 'string')
    .join(' · ');
}

export default function AuditPage(): ReactNode {
  const { values, isSet, clear, bind } = useFilters(
    'q',
    'seq',
    'action',
    'actor',
    'person',
    'callId',
    'since',
    'until',
  );
  // An entry's number may be copied as the page shows it, with separators.
  const search = { ...values, seq: values.seq?.replace(/[,#\s]/g, '') };
  const entries = usePages('/v1/audit', { ...search, seq: unchecked(search.seq) });
  const [shown, show] = useState<AuditEntry>();
  const check = useMutation({ mutationFn: () => api.get('/v1/audit/verify') });

  // A text search scans part of the chain per request, so fetching continues until there are enough rows.
  const { data, hasNextPage, isFetching, isError, fetchNextPage } = entries;
  const isSearching = hasNextPage && !isError && (data?.length ?? 0) < ENOUGH_MATCHES;
  useEffect(() => {
    if (isSearching && !isFetching) void fetchNextPage();
  }, [isSearching, isFetching, fetchNextPage, entries.dataUpdatedAt]);

  return (
    <Page
      title="Audit"
      about="Who did what, in a signed chain that shows any edit."
      actions={
        <>
          {isSet && (
            <Button variant="subtle" size="compact-sm" onClick={clear}>
              Clear filters
            </Button>
          )}
          <Menu position="bottom-end">
            <Menu.Target>
              <Button variant="default" leftSection={<Download />}>
                Export
              </Button>
            </Menu.Target>
            <Menu.Dropdown>
              <Menu.Item component="a" href="/v1/audit/export" download>
                JSON Lines: the whole chain
              </Menu.Item>
              <Menu.Item component="a" href={withQuery('/v1/audit/export.csv', search)} download>
                CSV: the matching entries
              </Menu.Item>
            </Menu.Dropdown>
          </Menu>
          <Button leftSection={<ShieldCheck />} loading={check.isPending} onClick={() => check.mutate()}>
            Check the chain
          </Button>
        </>
      }
    >
      <VerificationResult check={check} />
      <FilterBar>
        <TextFilter label="Search" {...bind('q')} />
        <TextFilter label="Action, such as key.created" {...bind('action')} />
        <KeyFilter prefix="key:" {...bind('actor')} />
        <PersonFilter {...bind('person')} />
        <TextFilter label="Entry number" {...bind('seq')} />
        <PeriodFilter bind={bind} />
      </FilterBar>
      <Omissions {...values} />
      <ListTable
        query={entries}
        clickable
        rowKey={({ seq }) => seq}
        empty={
          isSearching ? (
            <Placeholder />
          ) : (
            <Empty icon={SearchX} title={isSet ? 'No entry matches' : 'Nothing has been recorded yet'}>
              {checkAuditSearch(values).join(' ')}
            </Empty>
          )
        }
        columns={[
          {
            title: 'Action',
            cell: (entry) => (
              <>
                <UnstyledButton className="stretched" fz="inherit" fw={600} onClick={() => show(entry)}>
                  {entry.action}
                </UnstyledButton>
                <Text size="xs" c="dimmed">
                  <Breakable>{describeSubject(entry)}</Breakable>
                </Text>
              </>
            ),
          },
          {
            title: 'Actor',
            wide: true,
            cell: ({ actor, details }) => <Actor actor={actor} name={findAuditPerson(details)} />,
          },
          { title: 'Entry', wide: true, right: true, cell: ({ seq }) => formatCount(seq) },
          { title: 'When', right: true, cell: ({ at }) => <Time at={at} /> },
        ]}
      />
      <Drawer opened={shown !== undefined} onClose={() => show(undefined)} title={shown?.action}>
        {shown && <EntryDetail entry={shown} onLeave={() => show(undefined)} />}
      </Drawer>
    </Page>
  );
}
