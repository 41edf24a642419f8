import { Button, Center, Loader } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Users } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Identity } from '#shared/contracts';
import { IDENTITY } from '../api/client';
import { Empty } from '../ui/empty';
import { IdentityContext } from './identity';
import { hasLinkChangedTenant, readIdentity } from './session';
import { SignIn } from './sign-in';

function Replaced({ by: { tenant, name, role, person } }: { by: Identity }): ReactNode {
  const reload = (
    <Button onClick={() => location.assign('/console')}>
      {person ? 'Continue as them' : 'Continue with that key'}
    </Button>
  );
  const holder = `${person ? name : `the key “${name}”`} of ${tenant.slug}`;
  return (
    <Center component="main" mih="100dvh">
      <title>Another sign-in · Skillyard</title>
      <Empty
        icon={Users}
        title={`Another tab signed in ${person ? 'as someone else' : 'with another key'}`}
        action={reload}
      >
        A browser holds one session. It is now that of {role === 'operator' ? 'the operator' : holder}. Sign
        in there as this tab did to go on here.
      </Empty>
    </Center>
  );
}

function ChangedTenant({ to: { tenant, role } }: { to: Identity }): ReactNode {
  const name = role === 'operator' ? 'the operator' : tenant.slug;
  return (
    <Center component="main" mih="100dvh">
      <title>Another tenant · Skillyard</title>
      <Empty
        icon={Users}
        title="This link signed you in to another tenant"
        action={<Button onClick={() => location.reload()}>Continue as {name}</Button>}
      >
        What you enter from now on goes to {name}. If you did not expect that, continue and sign out.
      </Empty>
    </Center>
  );
}

/** Asks for a key in place, so that a link to any page still leads there after signing in. */
export function SessionGate({ children }: { children: ReactNode }): ReactNode {
  const { data: identity, error, isPending } = useQuery({ queryKey: IDENTITY, queryFn: readIdentity });
  // What this tab has read and typed belongs to the first key that it saw.
  const [ownKeyId, setOwnKeyId] = useState<string>();
  if (identity && !ownKeyId) setOwnKeyId(identity.keyId);
  if (isPending)
    return (
      <Center h="100dvh">
        <Loader aria-label="Loading" />
      </Center>
    );
  if (!identity) return <SignIn cause={error} />;
  if (identity.keyId !== ownKeyId) return <Replaced by={identity} />;
  if (hasLinkChangedTenant(identity)) return <ChangedTenant to={identity} />;
  return <IdentityContext value={identity}>{children}</IdentityContext>;
}
