import { Center, Loader } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { IDENTITY } from '../api/client';
import { IdentityContext } from './identity';
import { readIdentity } from './session';
import { SignIn } from './sign-in';

/** Asks for a key in place, so that a link to any page still leads there after signing in. */
export function SessionGate({ children }: { children: ReactNode }): ReactNode {
  const { data: identity, error, isPending } = useQuery({ queryKey: IDENTITY, queryFn: readIdentity });
  if (isPending)
    return (
      <Center h="100dvh">
        <Loader aria-label="Loading" />
      </Center>
    );
  if (!identity) return <SignIn cause={error} />;
  return <IdentityContext value={identity}>{children}</IdentityContext>;
}
