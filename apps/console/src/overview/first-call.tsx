import { Button, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useHasRole } from '../session/identity';
import { CodeBlock } from '../ui/code-block';
import { Page } from '../ui/page';
import { Section } from '../ui/section';

const CURL = `curl ${location.origin}/v1/calls \\
  -H "Authorization: Bearer $SKILLYARD_KEY" \\
  -d '{"tool": "calculate", "args": {"expression": "2 ^ 10"}}'`;

export function FirstCall(): ReactNode {
  return (
    <Page
      title="Make a first call"
      about="This page comes alive as soon as a tool is called."
      actions={
        useHasRole('admin') && (
          <Button component={Link} to="/playground?tool=calculate">
            Try the playground
          </Button>
        )
      }
    >
      <Stack>
        <Section title="From a terminal">
          <CodeBlock text={"skillyard call calculate expression='2 ^ 10'"} />
        </Section>
        <Section title="From any program">
          <CodeBlock text={CURL} />
        </Section>
        <Section title="Or look around a tenant full of examples">
          <CodeBlock text="skillyard demo" />
        </Section>
      </Stack>
    </Page>
  );
}
