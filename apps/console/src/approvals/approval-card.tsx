import { Group, Paper, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Call } from '#shared/contracts';
import { Actor } from '../calls/actor';
import { Arguments } from '../calls/arguments';
import { grantFacts } from '../calls/call-details';
import { Result } from '../calls/result';
import { RiskBadge, RiskReasons } from '../calls/risk';
import { StatusBadge, TierBadge } from '../ui/badges';
import { Breakable } from '../ui/breakable';
import { DescriptionList } from '../ui/description-list';
import { TextLink } from '../ui/links';
import { Revealed } from '../ui/hidden-characters';
import { Time } from '../ui/time';
import { Decision } from './decision';
import { ExpectedEffects } from './expected-effects';
import { Progress } from './progress';

function Byline({
  call: { id, status, keyId, keyName, user, approval, createdAt },
}: {
  call: Call;
}): ReactNode {
  return (
    <Text size="sm" c="dimmed">
      Asked <Time at={createdAt} /> by <Actor actor={`key:${keyId}`} name={keyName} />
      <Revealed>{user && ` for ${user}`}</Revealed>
      {status === 'awaiting_approval' && approval && (
        <>
          {' '}
          · expires <Time at={approval.expiresAt} />
        </>
      )}
      {approval?.decidedBy && (
        <>
          {' '}
          · decided by <Actor actor={approval.decidedBy} name={approval.decidedByName} />
        </>
      )}
      {' · '}
      <TextLink to={`/calls/${id}`}>details</TextLink>
    </Text>
  );
}

export function ApprovalCard({ call }: { call: Call }): ReactNode {
  const { tool, tier, status, risk } = call;
  const grants = grantFacts(call.decision);
  const isHeld = status === 'awaiting_approval';
  return (
    <Paper component="article" aria-label={tool} p="md" maw={900}>
      <Stack gap="sm">
        <Stack gap={4}>
          <Title order={2} fz="lg">
            <Breakable>{tool}</Breakable>
          </Title>
          <Group gap="xs">
            <TierBadge tier={tier} />
            <RiskBadge risk={risk} />
            {!isHeld && <StatusBadge status={status} />}
          </Group>
          <Byline call={call} />
        </Stack>
        <Text size="sm">
          <Revealed>{call.decision.reason}</Revealed>
        </Text>
        <Progress call={call} />
        <Arguments args={call.args} />
        {Object.values(grants).some(Boolean) && <DescriptionList of={grants} />}
        {risk && <RiskReasons risk={risk} />}
        {/* The sticky buttons stay within this stack, so they never show before the arguments do. */}
        <Stack gap="sm">
          <ExpectedEffects call={call} />
          {isHeld ? (
            <Decision call={call} />
          ) : (
            <>
              <Title order={2}>Outcome</Title>
              <Result call={call} />
            </>
          )}
        </Stack>
      </Stack>
    </Paper>
  );
}
