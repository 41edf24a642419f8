import { Alert, Button, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { SkillyardError } from '#shared/sdk';
import { describePermissions, type MarketPreview, type PermissionChanges } from '#shared/contracts';
import { useApiMutation } from '../api/changes';
import { api } from '../api/client';
import { Installed } from '../skills/install-result';
import { readSwitches, SwitchesInput } from '../skills/install-switches';
import { Failure } from '../ui/failure';
import { Form, type Fields } from '../ui/form';
import { Loaded } from '../ui/loaded';
import { Warnings } from '../ui/warnings';
import { SkillAccess } from './permissions';

function Changes({
  changes: { from_version: from, added, removed },
}: {
  changes: PermissionChanges;
}): ReactNode {
  return (
    <Alert color={added.length > 0 ? 'orange' : 'gray'} title={`Compared with ${from}`}>
      <div>
        {added.length > 0 ? `It also asks for ${describePermissions(added)}.` : 'It asks for nothing more.'}
      </div>
      {removed.length > 0 && `It no longer needs ${describePermissions(removed)}.`}
    </Alert>
  );
}

function Offer({ id, preview, renew }: { id: string; preview: MarketPreview; renew: () => void }): ReactNode {
  const { description, changes, warnings, signature, install_token } = preview;
  const install = useApiMutation((fields: Fields) =>
    api.post('/api/marketplace/install', { body: { id, install_token }, query: readSwitches(fields) }),
  );
  if (install.data) return <Installed skill={install.data} />;
  const isExpired = install.error instanceof SkillyardError && install.error.code === 'preview_required';
  return (
    <Form onSubmit={install.mutate}>
      <Text size="sm">{description}</Text>
      <SkillAccess
        of={preview}
        more={{
          Signature: signature.verified ? `Verified, by ${signature.publisher}` : signature.reason,
          'Their key': signature.publisher_key,
        }}
      />
      {changes && <Changes changes={changes} />}
      <Warnings warnings={warnings} />
      <SwitchesInput />
      <Failure error={isExpired ? { message: 'This preview has expired.' } : install.error} />
      {/* An attempt uses up the token, whatever its outcome. */}
      {install.error ? (
        <Button ml="auto" onClick={renew}>
          Preview again
        </Button>
      ) : (
        <Button type="submit" ml="auto" loading={install.isPending}>
          Install
        </Button>
      )}
    </Form>
  );
}

export function Preview({ id }: { id: string }): ReactNode {
  // Read once, so that the token installs exactly what was shown.
  const preview = useQuery({
    queryKey: ['preview', id],
    queryFn: () => api.post('/api/marketplace/preview', { body: { id } }),
    staleTime: 'static',
    gcTime: 0,
  });
  return (
    <Stack gap="sm">
      <Loaded query={preview}>
        {(offer) => (
          <Offer key={offer.install_token} id={id} preview={offer} renew={() => void preview.refetch()} />
        )}
      </Loaded>
    </Stack>
  );
}
