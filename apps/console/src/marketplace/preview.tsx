import { Alert, Button, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { MarketPreview, PermissionChanges } from '#shared/contracts';
import { useChange } from '../api/changes';
import { api } from '../api/client';
import { Installed } from '../skills/upload';
import { Failure } from '../ui/failure';
import { Loaded } from '../ui/loaded';
import { Reach } from './reach';

function Changes({
  changes: { from_version: from, added, removed },
}: {
  changes: PermissionChanges;
}): ReactNode {
  return (
    <Alert color={added.length > 0 ? 'orange' : 'gray'} title={`Compared with ${from}`}>
      <div>{added.length > 0 ? `It also asks for ${added.join(', ')}.` : 'It asks for nothing more.'}</div>
      {removed.length > 0 && `It no longer needs ${removed.join(', ')}.`}
    </Alert>
  );
}

function Offer({ id, preview }: { id: string; preview: MarketPreview }): ReactNode {
  const { description, changes, warnings, signature, install_token } = preview;
  const install = useChange(() => api.post('/api/marketplace/install', { body: { id, install_token } }));
  if (install.data) return <Installed skill={install.data} />;
  return (
    <>
      <Text size="sm">{description}</Text>
      <Reach
        of={preview}
        more={{
          Signature: signature.verified ? `Verified, by ${signature.publisher}` : signature.reason,
          'Their key': signature.publisher_key,
        }}
      />
      {changes && <Changes changes={changes} />}
      {warnings.map((warning) => (
        <Alert key={warning} color="yellow">
          {warning}
        </Alert>
      ))}
      <Failure error={install.error} />
      <Button ml="auto" loading={install.isPending} onClick={() => install.mutate()}>
        Install
      </Button>
    </>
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
      <Loaded query={preview}>{(offer) => <Offer id={id} preview={offer} />}</Loaded>
    </Stack>
  );
}
