import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { MAX_REFUSED_ARGS_BYTES, type Refusal } from '#shared/contracts';
import { DescriptionList } from '../ui/description-list';
import { Failure } from '../ui/failure';
import { formatBytes, formatMoment } from '../ui/format';
import { Page } from '../ui/page';
import { Section } from '../ui/section';
import { Arguments } from './arguments';
import { CallBadges } from './call-badges';
import { callerFacts } from './call-details';

export function RefusalView({ refusal }: { refusal: Refusal }): ReactNode {
  const { id, tool, error, args, createdAt } = refusal;
  return (
    <Page parent="Calls" title={tool} badges={<CallBadges call={refusal} />}>
      <div className="columns">
        <Stack>
          <Section title="Why nothing ran">
            <Failure error={error} title={error.code} />
          </Section>
          <Section title="Arguments">
            {args ? (
              <Arguments args={args} />
            ) : (
              <Text size="sm" c="dimmed">
                Not kept: they were over {formatBytes(MAX_REFUSED_ARGS_BYTES)}, or had not passed the tool's
                schema.
              </Text>
            )}
          </Section>
        </Stack>
        <Section title="Details">
          <DescriptionList of={{ When: formatMoment(createdAt), ...callerFacts(refusal), Id: id }} />
        </Section>
      </div>
    </Page>
  );
}
