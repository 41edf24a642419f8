import { Group, Paper, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Call } from '#shared/contracts';
import { Actor } from '../calls/actor';
import { Arguments } from '../calls/arguments';
import { Result } from '../calls/result';
import { RiskBadge, RiskView } from '../calls/risk';
import { StatusBadge, TierBadge } from '../ui/badges';
import { TextLink } from '../ui/links';
import { Revealed } from '../ui/revealed';
import { Time } from '../ui/time';
import { Decision } from './decision';

export function ApprovalCard({ call }: { call: Call }): ReactNode {
  const { id, tool, tier, status, risk, keyId, user, approval } = call;
  const isHeld = status === 'awaiting_approval';
  return (
    <Paper component="article" aria-label={tool} p="md" maw={900}>
      <Stack gap="sm">
        <div>
          <Group gap="xs">
            <Title order={2} fz="lg">
              {tool}
            </Title>
            {!isHeld && <StatusBadge status={status} />}
            <RiskBadge risk={risk} />
            <TierBadge tier={tier} />
          </Group>
          <Text size="sm" c="dimmed">
            Asked <Time at={call.createdAt} /> by <Actor actor={`key:${keyId}`} />
            <Revealed>{user && ` for ${user}`}</Revealed>
            {isHeld && approval && (
              <>
                {' '}
                · expires <Time at={approval.expiresAt} />
              </>
            )}
            {approval?.decidedBy && (
              <>
                {' '}
                · decided by <Actor actor={approval.decidedBy} />
              </>
            )}
            {' · '}
            <TextLink to={`/calls/${id}`}>details</TextLink>
          </Text>
        </div>
        <Text size="sm">
          <Revealed>{call.decision.reason}</Revealed>
        </Text>
        <Arguments args={call.args} />
        {risk && <RiskView risk={risk} />}
        {isHeld ? (
          <Decision call={call} />
        ) : (
          <>
            <Title order={2}>Outcome</Title>
            <Result call={call} />
          </>
        )}
      </Stack>
    </Paper>
  );
}
