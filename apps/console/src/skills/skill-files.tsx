import { FileArchive, Folder } from 'lucide-react';
import { useState, type InputHTMLAttributes, type ReactNode } from 'react';
import { ARCHIVE_HEAD_BYTES, isArchive, isIgnoredPath, withoutVenvs } from '#shared/contracts';
import { FieldError } from '../api/error-wording';
import type { Fields } from '../ui/form';
import { FilesInput } from '../ui/inputs';

// Every browser has this attribute, but React's types lack it.
const PICKS_FOLDER = { webkitdirectory: '' } as InputHTMLAttributes<HTMLInputElement>;

/** Two inputs for one choice: using either empties the other. */
export function SkillFilesInput({ label, placeholder }: { label: string; placeholder: string }): ReactNode {
  const [chosen, choose] = useState<{ files?: File[]; folder?: File[] }>({});
  return (
    <>
      <FilesInput
        name="files"
        label={label}
        placeholder={placeholder}
        leftSection={<FileArchive />}
        multiple
        value={chosen.files ?? []}
        onChange={(files) => choose({ files })}
      />
      <FilesInput
        name="folder"
        label="Or its folder"
        placeholder="Choose a folder"
        leftSection={<Folder />}
        multiple
        fileInputProps={PICKS_FOLDER}
        value={chosen.folder ?? []}
        onChange={(folder) => choose({ folder })}
      />
    </>
  );
}

/** What `SkillFilesInput` holds: an archive, or the files that belong to the skill, by path. */
export async function readSkillFiles(fields: Fields): Promise<File | Map<string, File>> {
  const files = [...fields.files('files'), ...fields.files('folder')];
  const [first] = files;
  if (!first) throw new FieldError({ path: 'files', message: 'choose some, or a folder' });
  const head = new Uint8Array(await first.slice(0, ARCHIVE_HEAD_BYTES).arrayBuffer());
  if (files.length === 1 && isArchive(head)) return first;
  const named = withoutVenvs(new Map(files.map((file) => [file.webkitRelativePath || file.name, file])));
  return new Map([...named].filter(([path]) => !isIgnoredPath(path)));
}
