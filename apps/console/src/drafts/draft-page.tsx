import { Badge, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { Schemas } from '#shared/sdk';
import { path } from '../api/client';
import { useGet } from '../api/hooks';
import { Actor } from '../calls/actor';
import { useHasRole } from '../session/identity';
import { Changes, useFiles } from '../skills/changes';
import { ToolList } from '../skills/tool-list';
import { DescriptionList } from '../ui/description-list';
import { Failure } from '../ui/failure';
import { TextLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Section } from '../ui/section';
import { Time } from '../ui/time';
import { Warnings } from '../ui/warnings';
import { Decision } from './decision';
import { Evidence } from './evidence';
import { Steps } from './steps';

type Draft = Schemas['DraftDetail'];

const NO_FILES = {};

function AgainstBase({ draft, digest }: { draft: Draft; digest: string }): ReactNode {
  return (
    <Loaded query={useFiles(draft.name, digest)}>
      {({ files }) => <Changes before={files} after={draft.files} />}
    </Loaded>
  );
}

function DraftView({ draft }: { draft: Draft }): ReactNode {
  const { name, status, baseDigest, lastError, secrets } = draft;
  const isPending = status === 'pending';
  return (
    <Page
      parent="Drafts"
      title={name}
      about={draft.description}
      badges={<Badge color={isPending ? 'orange' : 'gray'}>{status}</Badge>}
      actions={useHasRole('admin') && isPending && <Decision draft={draft} />}
    >
      {lastError && <Failure title="Its last approval failed" error={{ message: lastError }} />}
      <Warnings warnings={draft.warnings} />
      <div className="columns">
        <Stack>
          <Steps steps={draft.steps} />
          <Section title="Evidence">
            <Evidence evidence={draft.evidence} />
          </Section>
          {isPending && (
            <Section title={baseDigest ? 'Changes' : 'Files'}>
              {baseDigest ? (
                <AgainstBase draft={draft} digest={baseDigest} />
              ) : (
                <Changes before={NO_FILES} after={draft.files} />
              )}
            </Section>
          )}
        </Stack>
        <Stack>
          <Section title="Details">
            <DescriptionList
              of={{
                Skill: (status === 'approved' || baseDigest) && (
                  <TextLink to={path`/skills/${name}`}>{name}</TextLink>
                ),
                Origin: draft.origin,
                Format: draft.format,
                By: <Actor actor={draft.createdBy} />,
                Made: <Time at={draft.createdAt} />,
                'Opens over TCP': draft.tcp?.join(', '),
                Secrets:
                  secrets.length === 0
                    ? 'None'
                    : secrets.map(({ name, hosts }) => (
                        <div key={name}>
                          {name}
                          <Text size="xs" c="dimmed">
                            {hosts.join(', ')}
                          </Text>
                        </div>
                      )),
              }}
            />
          </Section>
          <ToolList tools={draft.tools.map((tool) => ({ ...tool, name: tool.id }))} />
        </Stack>
      </div>
    </Page>
  );
}

export default function DraftPage(): ReactNode {
  const { id = '' } = useParams();
  return (
    <Loaded query={useGet('/v1/drafts/{id}', { params: { id } })}>
      {(draft) => <DraftView draft={draft} />}
    </Loaded>
  );
}
