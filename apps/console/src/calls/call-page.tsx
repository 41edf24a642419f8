import { Button, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import type { Call } from '#shared/contracts';
import { useHasRole } from '../session/identity';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Section } from '../ui/section';
import { Arguments } from './arguments';
import { CallBadges } from './call-badges';
import { CallDetails } from './call-details';
import { CallTree } from './call-tree';
import { CancelButton } from './cancel-button';
import { KeepProgram } from './save-as-skill';
import { LiveOutput } from './live-output';
import { RefusalView } from './refusal-view';
import { Result } from './result';
import { RiskBadge, RiskView } from './risk';
import { CallTimeline } from './timeline';
import { useCallOrRefusal } from './use-call';

function CallView({ call }: { call: Call }): ReactNode {
  const { id, tool, status, risk } = call;
  const mayDecide = useHasRole('reviewer', 'admin') && status === 'awaiting_approval';
  return (
    <Page
      parent="Calls"
      title={tool}
      badges={<CallBadges call={call} />}
      actions={
        <>
          <CancelButton call={call} />
          <KeepProgram call={call} />
          {mayDecide && (
            <Button component={Link} to={`/approvals/${id}`}>
              Review
            </Button>
          )}
        </>
      }
    >
      <div className="columns">
        <Stack>
          <Section title="Arguments">
            <Arguments args={call.args} />
          </Section>
          <Section title="Output">
            <Result call={call} />
            <LiveOutput call={call} />
          </Section>
          {risk && (
            <Section title="Risk" actions={<RiskBadge risk={risk} />}>
              <RiskView risk={risk} />
            </Section>
          )}
          <CallTree key={status} parent={call} />
        </Stack>
        <Stack>
          <Section title="Timeline">
            <CallTimeline call={call} />
          </Section>
          <Section title="Details">
            <CallDetails call={call} />
          </Section>
        </Stack>
      </div>
    </Page>
  );
}

export default function CallPage(): ReactNode {
  return (
    <Loaded query={useCallOrRefusal(useParams().id)}>
      {(item) => (item.status === 'refused' ? <RefusalView refusal={item} /> : <CallView call={item} />)}
    </Loaded>
  );
}
