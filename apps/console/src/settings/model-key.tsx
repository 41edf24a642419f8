import { Checkbox } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { MODEL_KEY_SECRET } from '#shared/contracts';
import { useAll } from '../api/hooks';
import { PasswordInput } from '../ui/inputs';

/** The stored key is bound to its host, so another address needs its own key, or word that it takes none. */
export function ModelKey({ baseUrl, savedUrl }: { baseUrl: string; savedUrl?: string }): ReactNode {
  const stored = useAll('/v1/secrets').data?.find(({ name }) => name === MODEL_KEY_SECRET);
  const [needsNone, setNeedsNone] = useState(false);
  const isKept = stored?.hosts.includes(URL.parse(baseUrl)?.host ?? '');
  const isAsked = stored && !isKept && baseUrl !== savedUrl;
  return (
    <>
      <PasswordInput
        name="apiKey"
        label="API key"
        description={stored && !isKept && `The stored key goes only to ${stored.hosts.join(', ')}.`}
        placeholder={isKept ? 'Keep the stored one' : ''}
        required={isAsked && !needsNone}
        autoComplete="new-password"
      />
      {isAsked && (
        <Checkbox
          label="This address needs no key"
          checked={needsNone}
          onChange={() => setNeedsNone(!needsNone)}
        />
      )}
    </>
  );
}
