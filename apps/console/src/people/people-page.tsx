import { Badge, Button } from '@mantine/core';
import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Person } from '#shared/contracts';
import { useMutationWithNotice } from '../api/changes';
import { api } from '../api/client';
import { useAll } from '../api/hooks';
import { useHasRole, useIdentity } from '../session/identity';
import { Tags } from '../ui/badges';
import { ListTable } from '../ui/data-table';
import { IN_ROW } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import { TextLink, withQuery } from '../ui/links';
import { Named } from '../ui/name-cell';
import { Page } from '../ui/page';
import { RemoveButton } from '../ui/remove-button';
import { Time } from '../ui/time';
import { ProviderSection } from './provider-section';

const SHOWN_GROUPS = 6;

function Switch({ person: { id, email, subject, disabled } }: { person: Person }): ReactNode {
  const name = email ?? subject;
  const isOwn = useIdentity().keyId === id;
  const toggle = (): Promise<Person> =>
    api.patch('/v1/people/{id}', { params: { id }, body: { disabled: !disabled } });
  const enable = useMutationWithNotice(toggle, () => `${name} can sign in again.`);
  if (!useHasRole('admin')) return null;
  if (disabled)
    return (
      <Button {...IN_ROW} loading={enable.isPending} onClick={() => enable.mutate()}>
        Enable
      </Button>
    );
  return (
    <RemoveButton verb="Disable" name={name} remove={toggle}>
      Their sessions, grants, sub-agents and waiting calls end. Keys that they made go on working.
      {isOwn && <b>This is you.</b>}
    </RemoveButton>
  );
}

function Groups({ groups }: Person): ReactNode {
  const hidden = groups.length - SHOWN_GROUPS;
  return <Tags of={[...groups.slice(0, SHOWN_GROUPS), ...(hidden > 0 ? [`${hidden} more`] : [])]} />;
}

export default function PeoplePage(): ReactNode {
  return (
    <Page title="People" about="They sign in through your provider, and their groups give them their roles.">
      {useHasRole('admin') && <ProviderSection />}
      <ListTable
        query={useAll('/v1/people')}
        rowKey={({ id }) => id}
        empty={<Empty icon={Users} title="Nobody has signed in" />}
        columns={[
          {
            title: 'Person',
            cell: ({ id, email, emailVerified, subject }) => (
              <Named
                name={<TextLink to={withQuery('/audit', { person: id })}>{email ?? subject}</TextLink>}
                note={email && !emailVerified && 'The provider has not verified this email'}
              />
            ),
          },
          {
            title: 'Roles',
            cell: ({ roles, disabled }) => (disabled ? <Badge>Disabled</Badge> : roles.join(', ') || 'None'),
          },
          { title: 'Groups', wide: true, cell: (person) => <Groups {...person} /> },
          { title: 'Last sign-in', wide: true, cell: ({ lastSeenAt }) => <Time at={lastSeenAt} /> },
          { cell: (person) => <Switch person={person} /> },
        ]}
      />
    </Page>
  );
}
