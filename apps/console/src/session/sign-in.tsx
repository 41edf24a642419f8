import { Button, Center, Code, Paper, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { useChange } from '../api/changes';
import { Brand } from '../shell/brand';
import { Form } from '../ui/form';
import { PasswordInput } from '../ui/inputs';
import { signIn } from './session';

export function SignIn({ cause }: { cause: Error | null }): ReactNode {
  const attempt = useChange(signIn);
  return (
    <Center component="main" mih="100dvh" p="md">
      <title>Sign in · Skillyard</title>
      <Stack w={400} align="center">
        <Brand />
        <Paper p="xl" w="100%">
          <Form
            onSubmit={(fields) => attempt.mutate(fields.text('key') ?? '')}
            error={attempt.error ?? cause}
            buttons={
              <Button type="submit" size="md" loading={attempt.isPending}>
                Sign in
              </Button>
            }
          >
            <Title order={1}>Sign in</Title>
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
        </Paper>
        <Text size="sm" c="dimmed" ta="center">
          Or run <Code>skillyard console</Code> to arrive signed in.
        </Text>
      </Stack>
    </Center>
  );
}
