import { Paper, Text } from '@mantine/core';
import { ShieldCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Call } from '#shared/contracts';
import { useCall } from '../calls/use-call';
import { Empty } from '../ui/empty';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { ApprovalCard } from './approval-card';
import { useHeldCalls } from './held-calls';

function DecidedCard({ lastSeen }: { lastSeen: Call }): ReactNode {
  return <ApprovalCard call={useCall(lastSeen.id).data ?? lastSeen} />;
}

/** New calls join at the end and decided calls stay, so that the call being read never moves. */
function Queue({ held }: { held: Call[] }): ReactNode {
  const [seen, setSeen] = useState<Call[]>([]);
  const arrivals = held.filter((call) => !seen.some(({ id }) => id === call.id));
  if (arrivals.length > 0) setSeen([...seen, ...arrivals.toReversed()]);
  if (seen.length === 0) {
    return (
      <Paper>
        <Empty icon={ShieldCheck} title="Nothing is waiting">
          High-risk calls, and those your policy asks about, appear here.
        </Empty>
      </Paper>
    );
  }
  return seen.map((lastSeen) => {
    const call = held.find(({ id }) => id === lastSeen.id);
    return call ? (
      <ApprovalCard key={call.id} call={call} />
    ) : (
      <DecidedCard key={lastSeen.id} lastSeen={lastSeen} />
    );
  });
}

export default function ApprovalsPage(): ReactNode {
  const held = useHeldCalls();
  return (
    <Page title="Approvals" about="An approved call runs once, with exactly the arguments shown.">
      <Loaded query={held}>{({ items }) => <Queue held={items} />}</Loaded>
      {held.data?.nextCursor && (
        <Text size="sm" c="dimmed">
          More are waiting, and appear as these are decided.
        </Text>
      )}
    </Page>
  );
}
