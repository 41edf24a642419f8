import { Button, Code, Divider } from '@mantine/core';
import type { ReactNode } from 'react';
import { useApiMutation } from '../api/changes';
import { useGet } from '../api/hooks';
import { Form } from '../ui/form';
import { PasswordInput, TextInput } from '../ui/inputs';
import { CardPage } from './standalone-page';
import { recallTenant, signIn, signInAtProvider } from './session';

function ProviderForm({ needsTenant }: { needsTenant: boolean }): ReactNode {
  const attempt = useApiMutation(signInAtProvider);
  return (
    <Form
      onSubmit={(fields) => attempt.mutate(fields.text('tenant'))}
      error={attempt.error}
      buttons={
        <Button type="submit" size="md" variant="default" loading={attempt.isPending}>
          Use single sign-on
        </Button>
      }
    >
      <Divider label="or" />
      {needsTenant && (
        <TextInput
          name="tenant"
          label="Tenant"
          size="md"
          defaultValue={recallTenant()}
          autoCapitalize="none"
          required
          withAsterisk={false}
        />
      )}
    </Form>
  );
}

export function SignIn({ cause }: { cause: Error | null }): ReactNode {
  const attempt = useApiMutation(signIn);
  const { url, needsTenant = false } = useGet('/v1/session/options').data ?? {};
  const footer = (
    <>
      Or run <Code>skillyard console</Code> to arrive signed in.
    </>
  );
  return (
    <CardPage title="Sign in" footer={footer}>
      <Form
        onSubmit={(fields) => attempt.mutate(fields.text('key') ?? '')}
        error={attempt.error ?? cause}
        buttons={
          <Button type="submit" size="md" loading={attempt.isPending}>
            Sign in
          </Button>
        }
      >
        <PasswordInput
          name="key"
          label="Key"
          placeholder="sky_…"
          size="md"
          required
          withAsterisk={false}
          autoFocus
        />
      </Form>
      {(url ?? needsTenant) && <ProviderForm needsTenant={needsTenant} />}
    </CardPage>
  );
}
