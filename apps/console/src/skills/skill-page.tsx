import { Alert, Stack, Switch, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import type { SkillDetail, SkillPatch } from '#shared/contracts';
import { useMutationWithNotice } from '../api/changes';
import { api } from '../api/client';
import { useGet } from '../api/hooks';
import { Withdrawals } from '../marketplace/withdrawals';
import { useHasRole, useIdentity } from '../session/identity';
import { SecretDialog } from '../settings/secret-dialog';
import { DialogButton } from '../ui/dialog-button';
import { DescriptionList } from '../ui/description-list';
import { Failure } from '../ui/failure';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Revealed } from '../ui/hidden-characters';
import { Section } from '../ui/section';
import { Time } from '../ui/time';
import { Warnings } from '../ui/warnings';
import { ServerLogs } from './server-logs';
import { SkillBadges } from './skill-badges';
import { ToolList } from './tool-list';
import { Versions } from './versions';

function Settings({ skill: { name, enabled, repeatable } }: { skill: SkillDetail }): ReactNode {
  const navigate = useNavigate();
  const update = useMutationWithNotice(
    (body: SkillPatch) => api.patch('/v1/skills/{name}', { params: { name }, body }),
    ({ enabled, repeatable }) =>
      `${name} is ${enabled ? 'enabled' : 'disabled'}, and ${repeatable ? 'safe' : 'not safe'} to repeat.`,
  );
  const remove = async (): Promise<void> => {
    await api.delete('/v1/skills/{name}', { params: { name } });
    await navigate('/skills');
  };
  return (
    <Section title="Settings">
      <Switch
        label="Enabled"
        checked={enabled}
        disabled={update.isPending}
        onChange={() => update.mutate({ enabled: !enabled })}
      />
      <Switch
        label="Repeatable"
        description="A call may start again if its worker is lost."
        checked={repeatable}
        disabled={update.isPending}
        onChange={() => update.mutate({ repeatable: !repeatable })}
      />
      <DialogButton
        label="Remove"
        title={`Remove ${name}?`}
        button={{ color: 'red', variant: 'light' }}
        submit={remove}
      >
        Agents will no longer be able to call its tools.
      </DialogButton>
    </Section>
  );
}

function SharedCrons({ skill: { name, schedules } }: { skill: SkillDetail }): ReactNode {
  const update = useMutationWithNotice(
    (body: SkillPatch) => api.patch('/v1/skills/{name}', { params: { name }, body }),
    ({ schedules }) => `The crons of ${name} are ${schedules ? 'on' : 'off'}.`,
  );
  return (
    <Section title="Settings">
      <Switch
        label="Run its crons"
        description="For this tenant, with your rights."
        checked={schedules}
        disabled={update.isPending}
        onChange={() => update.mutate({ schedules: !schedules })}
      />
    </Section>
  );
}

function SecretAlert({ name, title, reason }: { name: string; title: string; reason?: string }): ReactNode {
  return (
    <Alert color="orange" title={<Revealed>{title}</Revealed>}>
      {reason && (
        <Text size="sm" mb="xs">
          <Revealed>{reason}</Revealed>
        </Text>
      )}
      {useHasRole('admin') ? (
        <SecretDialog name={name} label="Set it" button={{ variant: 'default', size: 'xs' }} />
      ) : (
        "A tenant's admin can set it."
      )}
    </Alert>
  );
}

function SkillView({ skill }: { skill: SkillDetail }): ReactNode {
  const { role } = useIdentity();
  const isOwner = role === (skill.shared ? 'operator' : 'admin');
  return (
    <Page parent="Skills" title={skill.name} about={skill.description} badges={<SkillBadges skill={skill} />}>
      {skill.error && (
        <Failure
          title="Its folder no longer loads, so this is the last good version"
          error={{ message: skill.error }}
        />
      )}
      {role !== 'operator' && <Withdrawals name={skill.name} />}
      {skill.missingSecrets.map((name) => (
        <SecretAlert key={name} name={name} title={`The secret ${name} is not set`} />
      ))}
      {skill.unusableSecrets.map(({ name, reason }) => (
        <SecretAlert
          key={name}
          name={name}
          title={`Not ready: the secret ${name} does not fit`}
          reason={reason}
        />
      ))}
      <Warnings warnings={skill.warnings} />
      <div className="columns">
        <Stack>
          <ToolList tools={skill.tools} canTry={role === 'admin' && skill.enabled} />
          {skill.unlistedTools && <ToolList title="Prompts and resources" tools={skill.unlistedTools} />}
          {skill.format === 'mcp' && role === 'admin' && skill.enabled && <ServerLogs name={skill.name} />}
          <Versions skill={skill} canRollBack={isOwner} />
        </Stack>
        <Stack>
          <Section title="Details">
            <DescriptionList
              of={{
                Brand: skill.brand?.name,
                Format: skill.format,
                Version: skill.version,
                Categories: skill.categories.join(', '),
                Permissions: skill.permissions.join(', '),
                Secrets:
                  skill.secrets.length > 0 &&
                  skill.secrets.map(({ name, hosts }) => (
                    <div key={name}>
                      {name}
                      <Text size="xs" c="dimmed">
                        {hosts.join(', ')}
                      </Text>
                    </div>
                  )),
                'Opens over TCP': skill.tcp?.join(', '),
                Crons: skill.crons.map(({ id, schedule }) => `${id} (${schedule})`).join(', '),
                Folder: skill.path,
                Hides: skill.shadows.map(({ name }) => name).join(', '),
                Updated: <Time at={skill.updatedAt} />,
              }}
            />
          </Section>
          {isOwner && <Settings skill={skill} />}
          {role === 'admin' && skill.shared && skill.crons.length > 0 && <SharedCrons skill={skill} />}
        </Stack>
      </div>
    </Page>
  );
}

export default function SkillPage(): ReactNode {
  const { id: name = '' } = useParams();
  return (
    <Loaded query={useGet('/v1/skills/{name}', { params: { name } })}>
      {(skill) => <SkillView skill={skill} />}
    </Loaded>
  );
}
