import { Badge, Button, Group } from '@mantine/core';
import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeAgentState, type AgentInfo } from '#shared/contracts';
import { useMutationWithNotice } from '../api/changes';
import { api } from '../api/client';
import { useAll } from '../api/hooks';
import { useHasRole } from '../session/identity';
import { Tags, TierBadge } from '../ui/badges';
import { ListTable } from '../ui/data-table';
import { DANGER_IN_ROW, DialogButton, IN_ROW } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import { TextLink, withQuery } from '../ui/links';
import { Named } from '../ui/name-cell';
import { Page } from '../ui/page';
import { NewAgent } from './new-agent';

const COLORS = { active: 'teal', paused: 'yellow', archived: 'gray', ended: 'red' };

function Actions({ agent: { id, name, status, endedAt } }: { agent: AgentInfo }): ReactNode {
  const set = (status: AgentInfo['status']): Promise<AgentInfo> =>
    api.patch('/v1/agents/{id}', { params: { id }, body: { status } });
  const toggle = useMutationWithNotice(set, (agent) => `${agent.name} is ${agent.status}.`);
  if (!useHasRole('admin') || status === 'archived') return null;
  return (
    <Group gap={0} justify="flex-end">
      {!endedAt && (
        <Button
          {...IN_ROW}
          loading={toggle.isPending}
          onClick={() => toggle.mutate(status === 'active' ? 'paused' : 'active')}
        >
          {status === 'active' ? 'Pause' : 'Resume'}
        </Button>
      )}
      <DialogButton
        label="Archive"
        title={`Archive ${name}?`}
        button={DANGER_IN_ROW}
        submit={() => set('archived')}
      >
        It stops for good.
      </DialogButton>
    </Group>
  );
}

export default function AgentsPage(): ReactNode {
  return (
    <Page
      title="Agents"
      about="Named sub-agents. None holds more rights than the key that made it."
      actions={useHasRole('admin') && <NewAgent />}
    >
      <ListTable
        query={useAll('/v1/agents')}
        rowKey={({ id }) => id}
        empty={
          <Empty icon={Bot} title="No sub-agents yet">
            Agents make them, and hand them tasks, with the agent_manager tool. That needs a model.
          </Empty>
        }
        columns={[
          {
            title: 'Agent',
            cell: (agent) => (
              <Named
                name={<TextLink to={withQuery('/calls', { keyId: agent.keyId })}>{agent.name}</TextLink>}
                note={agent.description}
                error={
                  describeAgentState(agent) === 'ended'
                    ? 'Its key, or the key that made it, was revoked or has expired.'
                    : null
                }
              />
            ),
          },
          {
            title: 'Status',
            cell: (agent) => (
              <Badge color={COLORS[describeAgentState(agent)]}>{describeAgentState(agent)}</Badge>
            ),
          },
          { title: 'Up to', wide: true, cell: ({ maxTier }) => <TierBadge tier={maxTier} /> },
          { title: 'Tools', wide: true, cell: ({ tools }) => (tools ? <Tags of={tools} /> : 'All') },
          { cell: (agent) => <Actions agent={agent} /> },
        ]}
      />
    </Page>
  );
}
