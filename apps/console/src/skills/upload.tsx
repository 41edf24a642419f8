import type { ReactNode } from 'react';
import { DialogButton } from '../ui/dialog-button';
import { install } from './install';
import { Installed } from './install-result';
import { readSwitches, SwitchesInput } from './install-switches';
import { readSkillFiles, SkillFilesInput } from './skill-files';

export function Upload(): ReactNode {
  return (
    <DialogButton
      label="Upload a skill"
      confirm="Install"
      submit={async (fields) => install(await readSkillFiles(fields), readSwitches(fields))}
      result={(skill) => <Installed skill={skill} />}
    >
      <SkillFilesInput
        label="An archive, or the skill's files"
        placeholder="A zip, tar, wheel, manifest.json…"
      />
      <SwitchesInput />
    </DialogButton>
  );
}
