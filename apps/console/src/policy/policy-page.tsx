import { useState, type ReactNode } from 'react';
import type { PolicyVersion, Warned } from '#shared/contracts';
import { useGet } from '../api/hooks';
import { formatRelative } from '../ui/format';
import { Select } from '../ui/inputs';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Warnings } from '../ui/warnings';
import { PolicyEditor } from './policy-editor';

function versionLabel({ version, createdAt }: PolicyVersion): string {
  return createdAt ? `Version ${version}, ${formatRelative(createdAt)}` : 'The defaults';
}

function Versioned({ current }: { current: Warned<PolicyVersion> }): ReactNode {
  const versions = useGet('/v1/policy/versions').data?.items ?? [];
  const [shown, show] = useState<PolicyVersion>(current);
  const choices = versions.map((policy) => ({ value: String(policy.version), label: versionLabel(policy) }));
  const choose = (value: string | null): void =>
    show(versions.find(({ version }) => String(version) === value) ?? current);
  return (
    <Page
      title="Policy"
      about="The first rule that matches a call decides it. With none, the tool's defaults apply."
      actions={
        choices.length > 0 && (
          <Select
            aria-label="Version"
            data={choices}
            value={String(shown.version)}
            onChange={choose}
            allowDeselect={false}
          />
        )
      }
    >
      {shown.version === current.version && <Warnings warnings={current.warnings} />}
      <PolicyEditor key={shown.version} start={shown} current={current} onSaved={show} />
    </Page>
  );
}

export default function PolicyPage(): ReactNode {
  return <Loaded query={useGet('/v1/policy')}>{(current) => <Versioned current={current} />}</Loaded>;
}
