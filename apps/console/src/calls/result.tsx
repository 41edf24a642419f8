import { Anchor, Image, Loader, Stack, Text, Group } from '@mantine/core';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { REDACTED_NOTE, RESTARTED_NOTE, type Artifact, type Call } from '#shared/contracts';
import { STATUSES } from '../ui/badges';
import { CodeBlock } from '../ui/code-block';
import { Failure } from '../ui/failure';
import { formatJson, plural } from '../ui/format';
import { Revealed } from '../ui/hidden-characters';

const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

function ArtifactView({ artifact }: { artifact: Artifact }): ReactNode {
  const { name, url, size, contentType, redacted } = artifact;
  return (
    <Stack gap={4} align="flex-start">
      {PICTURE.test(contentType) && (
        <Image src={url} alt={name} radius="md" w="auto" maw="100%" mah={480} fit="contain" />
      )}
      <Group gap="xs">
        <Download />
        <Anchor href={url} download>
          <Revealed>{name}</Revealed>
        </Anchor>
        <Text size="xs" c="dimmed">
          {plural(size, 'byte')}
          {redacted && ', redacted'}
        </Text>
      </Group>
    </Stack>
  );
}

export function Result({ call }: { call: Call }): ReactNode {
  const { status, error, output, data, truncated, artifacts } = call;
  if (status === 'awaiting_approval')
    return (
      <Text size="sm" c="dimmed">
        Nothing runs until a reviewer approves it.
      </Text>
    );
  if (!call.finishedAt)
    return (
      <Group gap="xs">
        <Loader size="xs" />
        {STATUSES[status].label}…
      </Group>
    );
  return (
    <>
      <Failure error={error} title={error?.code} />
      {output && output !== error?.message && <CodeBlock text={output} />}
      {!output && !error && (
        <Text size="sm" c="dimmed">
          It gave no text.
        </Text>
      )}
      {call.note && <CodeBlock text={call.note} />}
      {call.restarted && !output.includes(RESTARTED_NOTE) && (
        <Text size="xs" c="dimmed">
          {RESTARTED_NOTE}
        </Text>
      )}
      {call.redacted && (
        <Text size="xs" c="dimmed">
          {REDACTED_NOTE}
        </Text>
      )}
      {truncated && (
        <Text size="xs" c="dimmed">
          Part of the result was left out or replaced.
        </Text>
      )}
      {artifacts.map((artifact) => (
        <ArtifactView key={artifact.id} artifact={artifact} />
      ))}
      {call.response && (
        <details>
          <summary>Response headers</summary>
          <CodeBlock text={formatJson(call.response.headers)} />
        </details>
      )}
      {data != null && (
        <details open={call.tool === 'run_code'}>
          <summary>Structured data</summary>
          <CodeBlock text={formatJson(data)} />
        </details>
      )}
    </>
  );
}
