import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Versioned } from '#shared/sdk';
import type { PolicyVersion, WithWarnings } from '#shared/contracts';
import { usePages, useVersioned } from '../api/hooks';
import { useFilters } from '../ui/filters';
import { formatRelative } from '../ui/format';
import { Select } from '../ui/inputs';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Warnings } from '../ui/warnings';
import { PolicyEditor } from './policy-editor';

function versionLabel({ version, createdAt }: PolicyVersion): string {
  return createdAt ? `Version ${version}, ${formatRelative(createdAt)}` : 'The defaults';
}

function PolicyView({ current }: { current: Versioned<WithWarnings<PolicyVersion>> }): ReactNode {
  const pages = usePages('/v1/policy/versions', { limit: 100 });
  const versions = pages.data ?? [];
  const chosen = useFilters('version').bind('version');
  const latest = String(current.value.version);
  const earlier = versions.find(({ version }) => String(version) === chosen.value);
  const choices = versions.map((policy) => ({ value: String(policy.version), label: versionLabel(policy) }));
  return (
    <Page
      title="Policy"
      about="The first rule that matches a call decides it. With none, the tool's defaults apply."
      actions={
        choices.length > 0 && (
          <>
            <Select
              aria-label="Version"
              data={choices}
              value={chosen.value ?? latest}
              onChange={(value) => chosen.onChange(value === latest ? null : value)}
              allowDeselect={false}
            />
            {pages.hasNextPage && (
              <Button
                variant="subtle"
                size="compact-sm"
                loading={pages.isFetchingNextPage}
                onClick={() => void pages.fetchNextPage()}
              >
                List older versions
              </Button>
            )}
          </>
        )
      }
    >
      {!earlier && <Warnings warnings={current.value.warnings} />}
      <PolicyEditor
        key={earlier?.version}
        current={current}
        earlier={earlier}
        onSaved={() => chosen.onChange(null)}
      />
    </Page>
  );
}

export default function PolicyPage(): ReactNode {
  return <Loaded query={useVersioned('/v1/policy')}>{(current) => <PolicyView current={current} />}</Loaded>;
}
