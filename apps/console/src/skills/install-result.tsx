import { Alert } from '@mantine/core';
import type { ReactNode } from 'react';
import type { InstallResult, SkillDetail } from '#shared/contracts';
import { path } from '../api/client';
import { useGet } from '../api/hooks';
import { plural } from '../ui/format';
import { TextLink } from '../ui/links';
import { Revealed } from '../ui/hidden-characters';
import { Warnings } from '../ui/warnings';

const HIDDEN = { shared: 'the shared skill', builtin: 'the built-in tool', folder: 'the folder' };

function describeReplaced({ replaced, digest }: InstallResult): string {
  if (!replaced) return '';
  if (replaced.digest === digest) return 'These same files were already installed.';
  return `It replaced version ${replaced.version} (${replaced.format}), which its page can roll back to.`;
}

function listNeeds({ shadows, missingSecrets, unusableSecrets }: SkillDetail): string[] {
  return [
    ...shadows.map(({ kind, name }) => `It hides ${HIDDEN[kind]} ${name}.`),
    ...missingSecrets.map((name) => `It needs the secret ${name}, which is not set.`),
    ...unusableSecrets.map(({ name, reason }) => `It needs the secret ${name}. ${reason}`),
  ];
}

export function Installed({ skill }: { skill: InstallResult }): ReactNode {
  const { name, version, tools, enabled, warnings } = skill;
  const detail = useGet('/v1/skills/{name}', { params: { name } }).data;
  const unusable = tools.flatMap(({ name, unavailable }) => (unavailable ? `${name}: ${unavailable}` : []));
  const faults = [!enabled && 'it is disabled', unusable.length === tools.length && 'it has no usable tool']
    .filter(Boolean)
    .join(' and ');
  return (
    <>
      <Alert color={faults ? 'orange' : 'teal'} title={faults ? `Installed, but ${faults}` : 'Installed'}>
        <Revealed>
          <TextLink to={path`/skills/${name}`}>{name}</TextLink> {version}, with{' '}
          {plural(tools.length - unusable.length, 'usable tool')}. {describeReplaced(skill)}
        </Revealed>
      </Alert>
      <Warnings warnings={[...unusable.slice(0, 5), ...(detail ? listNeeds(detail) : []), ...warnings]} />
    </>
  );
}
