import { Alert, FileInput } from '@mantine/core';
import { FileArchive, Folder } from 'lucide-react';
import type { InputHTMLAttributes, ReactNode } from 'react';
import type { InstalledSkill } from '#shared/contracts';
import { path } from '../api/client';
import { DialogButton } from '../ui/dialog-button';
import { plural } from '../ui/format';
import { TextLink } from '../ui/links';
import { install } from './install';

// Every browser has this attribute, but React's types lack it.
const PICKS_FOLDER = { webkitdirectory: '' } as InputHTMLAttributes<HTMLInputElement>;

export function Installed({
  skill: { name, version, tools, warnings },
}: {
  skill: InstalledSkill;
}): ReactNode {
  return (
    <>
      <Alert color="teal" title="Installed">
        <TextLink to={path`/skills/${name}`}>{name}</TextLink> {version}, with {plural(tools.length, 'tool')}.
      </Alert>
      {warnings.map((warning) => (
        <Alert key={warning} color="yellow">
          {warning}
        </Alert>
      ))}
    </>
  );
}

export function Upload(): ReactNode {
  return (
    <DialogButton
      label="Upload a skill"
      confirm="Install"
      submit={(fields) => install([...fields.files('files'), ...fields.files('folder')])}
      result={(skill) => <Installed skill={skill} />}
    >
      <FileInput
        name="files"
        label="An archive, or the skill's files"
        placeholder="A zip, a tar.gz, manifest.json…"
        leftSection={<FileArchive />}
        multiple
      />
      <FileInput
        name="folder"
        label="Or its folder"
        placeholder="Choose a folder"
        leftSection={<Folder />}
        multiple
        fileInputProps={PICKS_FOLDER}
      />
    </DialogButton>
  );
}
