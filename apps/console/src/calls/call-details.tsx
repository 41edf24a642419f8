import type { ReactNode } from 'react';
import { describeNeeded, type ActivityItem, type Call } from '#shared/contracts';
import { useHasRole } from '../session/identity';
import { DescriptionList } from '../ui/description-list';
import { formatRule } from '../ui/format';
import { TextLink, withQuery } from '../ui/links';
import { Actor } from './actor';

export function callerFacts({
  keyId,
  keyName,
  user,
  session,
  parentId,
}: ActivityItem): Record<string, ReactNode> {
  return {
    Key: (
      <TextLink to={withQuery('/calls', { keyId })}>
        <Actor actor={`key:${keyId}`} name={keyName} />
      </TextLink>
    ),
    User: user && <TextLink to={withQuery('/calls', { user })}>{user}</TextLink>,
    Session: session && <TextLink to={withQuery('/calls', { session })}>{session}</TextLink>,
    Parent: parentId && <TextLink to={`/calls/${parentId}`}>The call that made this one</TextLink>,
  };
}

export function grantFacts({ tcp, secrets }: Call['decision']): Record<string, ReactNode> {
  return { 'May open over TCP': tcp?.join(', '), 'May use the secrets': secrets?.join(', ') };
}

export function CallDetails({ call }: { call: Call }): ReactNode {
  const { id, hosts, decision, approval, skillDigest } = call;
  const isReviewer = useHasRole('reviewer', 'admin');
  return (
    <DescriptionList
      of={{
        ...callerFacts(call),
        Decision: decision.reason,
        Approval: approval?.needed && describeNeeded(approval.needed),
        'Decided by':
          decision.rule === null
            ? 'The defaults'
            : `${formatRule(decision.rule)} of policy version ${decision.policyVersion}`,
        ...grantFacts(decision),
        Contacted: hosts.join(', ') || 'No host',
        'HTTP status': call.response?.status,
        'Skill version': skillDigest?.slice(0, 12),
        Audit: isReviewer && <TextLink to={withQuery('/audit', { callId: id })}>Its entries</TextLink>,
        Id: id,
      }}
    />
  );
}
