import { Badge, Group } from '@mantine/core';
import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Key, KeyDependents } from '#shared/contracts';
import { api } from '../api/client';
import { useAll, useGet } from '../api/hooks';
import { Actor } from '../calls/actor';
import { useIdentity } from '../session/identity';
import { Tags, TierBadge } from '../ui/badges';
import { ListTable } from '../ui/data-table';
import { DANGER_IN_ROW, DialogButton } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import { plural } from '../ui/format';
import { Named } from '../ui/name-cell';
import { Page } from '../ui/page';
import { Time } from '../ui/time';
import { EditKey, NewKey } from './key-dialogs';

function listDependents({ agents, schedules }: KeyDependents): string {
  return [agents && plural(agents, 'agent'), schedules && plural(schedules, 'schedule')]
    .filter(Boolean)
    .join(' and ');
}

function Consequences({ id }: { id: string }): ReactNode {
  const isOwn = useIdentity().keyId === id;
  const { data } = useGet('/v1/keys/{id}/dependents', { params: { id } });
  const dependents = data && listDependents(data);
  return (
    <>
      Its waiting calls will not run, and its sessions end.
      {dependents && <b>This also ends {dependents} that it made.</b>}
      {isOwn && <b>You are signed in with this key.</b>}
    </>
  );
}

function Actions({ apiKey }: { apiKey: Key }): ReactNode {
  const { id, name, revokedAt, expiresAt, parentId, clientId } = apiKey;
  if (revokedAt) return <Badge>Revoked</Badge>;
  if (expiresAt && new Date(expiresAt) < new Date()) return <Badge>Expired</Badge>;
  const revoke = async (): Promise<string> => {
    // Read first, since the key may be the session's own.
    const dependents = await api.get('/v1/keys/{id}/dependents', { params: { id } });
    await api.delete('/v1/keys/{id}', { params: { id } });
    return listDependents(dependents);
  };
  return (
    <Group gap={0} justify="flex-end">
      {!parentId && !clientId && <EditKey apiKey={apiKey} />}
      <DialogButton
        label="Revoke"
        title={`Revoke ${name}?`}
        button={DANGER_IN_ROW}
        submit={revoke}
        describe={(ended) => (ended ? `${name} is revoked, which ended ${ended}.` : `${name} is revoked.`)}
      >
        <Consequences id={id} />
      </DialogButton>
    </Group>
  );
}

export default function KeysPage(): ReactNode {
  return (
    <Page title="Keys" about="Give each agent its own, with the least power it needs." actions={<NewKey />}>
      <ListTable
        query={useAll('/v1/keys')}
        rowKey={({ id }) => id}
        empty={<Empty icon={KeyRound} title="No keys" />}
        columns={[
          {
            title: 'Key',
            cell: ({ name, prefix, user, clientId }) => (
              <Named
                name={name}
                note={[prefix && `${prefix}…`, clientId && 'OAuth grant', user && `Only for ${user}`]
                  .filter(Boolean)
                  .join(' · ')}
              />
            ),
          },
          { title: 'Role', cell: ({ role }) => role },
          { title: 'Up to', wide: true, cell: ({ maxTier }) => <TierBadge tier={maxTier} /> },
          { title: 'Tools', wide: true, cell: ({ tools }) => (tools ? <Tags of={tools} /> : 'All') },
          { title: 'Created', wide: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
          { title: 'By', wide: true, cell: ({ createdBy }) => createdBy && <Actor actor={createdBy} /> },
          {
            title: 'Expires',
            wide: true,
            cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : 'Never'),
          },
          { cell: (key) => <Actions apiKey={key} /> },
        ]}
      />
    </Page>
  );
}
