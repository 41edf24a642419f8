import { Anchor, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { AuditEntry } from '#shared/contracts';
import { Actor } from '../calls/actor';
import { CodeBlock } from '../ui/code-block';
import { DescriptionList } from '../ui/description-list';
import { formatCount, formatJson, formatMoment } from '../ui/format';
import { TextLink, withQuery } from '../ui/links';

export function EntryDetail({ entry, onLeave }: { entry: AuditEntry; onLeave: () => void }): ReactNode {
  const { seq, at, actor, callId, details, hash } = entry;
  return (
    <Stack>
      <DescriptionList
        of={{
          Entry: formatCount(seq),
          When: formatMoment(at),
          Actor: (
            <Anchor component={Link} to={withQuery('/audit', { actor })} onClick={onLeave}>
              <Actor actor={actor} />
            </Anchor>
          ),
          Call: callId && <TextLink to={`/calls/${callId}`}>{callId}</TextLink>,
          Hash: hash,
        }}
      />
      {Object.keys(details).length > 0 && <CodeBlock exact text={formatJson(details)} />}
    </Stack>
  );
}
