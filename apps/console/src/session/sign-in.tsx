import { Button, Center, Code, Paper, PasswordInput, Stack, Text, Title } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Brand } from '../shell/brand';
import { Failure } from '../ui/failure';
import { Form } from '../ui/form';
import { signIn } from './session';

export function SignIn({ cause }: { cause: Error | null }): ReactNode {
  const attempt = useMutation({ mutationFn: signIn });
  return (
    <Center component="main" mih="100dvh" p="md">
      <title>Sign in · Skillyard</title>
      <Stack w={400} align="center">
        <Brand />
        <Paper p="xl" w="100%">
          <Form onSubmit={(fields) => attempt.mutate(fields.text('key') ?? '')}>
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
            <Failure error={attempt.error ?? cause} />
            <Button type="submit" size="md" loading={attempt.isPending}>
              Sign in
            </Button>
          </Form>
        </Paper>
        <Text size="sm" c="dimmed" ta="center">
          Or run <Code>skillyard console</Code> to arrive signed in.
        </Text>
      </Stack>
    </Center>
  );
}
