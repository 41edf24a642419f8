import { Alert } from '@mantine/core';
import { Info } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AuditSearch } from '#shared/contracts';
import { useHasRole } from '../session/identity';
import { TextLink, withQuery } from '../ui/links';

/** Says what the chain does not hold, and leads to the same key and period in Calls. */
export function Omissions({
  actor,
  since,
  until,
}: Pick<AuditSearch, 'actor' | 'since' | 'until'>): ReactNode {
  const keyId = actor?.match(/^key:(.+)/)?.[1];
  if (useHasRole('operator')) return null;
  return (
    <Alert variant="default" role="note" icon={<Info />} py="xs">
      This list and its exports leave out the calls of unaudited tiers (by default SAFE and MONITORED), and
      calls refused for anything but rights or policy.
      {keyId && ' A worker records how a call ended, so most outcomes are not listed under the key.'}
      <div>
        <TextLink to={withQuery('/calls', { keyId, since, until })}>
          See {keyId ? "this key's calls" : 'all calls'} and how they ended
        </TextLink>
      </div>
    </Alert>
  );
}
