import { Alert, Button, Text } from '@mantine/core';
import { Download, KeyRound } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { api } from '../api/client';
import { FieldError } from '../api/error-wording';
import { readSkillFiles, SkillFilesInput } from '../skills/skill-files';
import { DialogButton } from '../ui/dialog-button';
import type { Fields } from '../ui/form';
import { FileInput, TextInput } from '../ui/inputs';
import { publish } from './publish';
import { generatePem, readSigningKey } from './signing';

function KeyInput(props: Omit<ComponentProps<typeof FileInput>, 'name'>): ReactNode {
  return (
    <FileInput
      name="key"
      description="It is read in this browser, and never sent."
      leftSection={<KeyRound />}
      {...props}
    />
  );
}

/** Gives the key's file if the key is new. */
async function register(fields: Fields): Promise<string | undefined> {
  const [file] = fields.files('key');
  const pem = file ? await file.text() : await generatePem();
  const { publicKey } = await readSigningKey(pem);
  await api.post('/api/v1/auth/github/register_pubkey', { body: { pubkey_hex: publicKey } });
  return file ? undefined : pem;
}

function NewKeyFile({ pem }: { pem: string }): ReactNode {
  return (
    <>
      <Alert color="yellow">
        Save the key now. Skillyard has no copy, and you need it for every version.
      </Alert>
      <Button
        component="a"
        variant="default"
        leftSection={<Download />}
        href={`data:application/x-pem-file,${encodeURIComponent(pem)}`}
        download="publisher.pem"
      >
        Save publisher.pem
      </Button>
    </>
  );
}

export function RegisterKey({ isRegistered }: { isRegistered: boolean }): ReactNode {
  return (
    <DialogButton
      label={isRegistered ? 'Replace the key' : 'Set a signing key'}
      confirm="Register"
      button={{ variant: isRegistered ? 'default' : 'filled' }}
      submit={register}
      result={(pem) =>
        pem ? <NewKeyFile pem={pem} /> : <Text size="sm">Its public half is registered.</Text>
      }
    >
      {isRegistered && (
        <Alert color="orange">
          Tenants that installed your skills have pinned your key. They refuse versions signed with another
          until they unpin it.
        </Alert>
      )}
      <KeyInput label="A key that you have" placeholder="None: make a new one" clearable />
    </DialogButton>
  );
}

export function Publish({ publicKey }: { publicKey: string }): ReactNode {
  const submit = async (fields: Fields): ReturnType<typeof publish> => {
    const files = await readSkillFiles(fields);
    // An archive could not be searched for the key or a .env before it is sent.
    if (files instanceof File) throw new FieldError({ path: 'files', message: 'must be unpacked first' });
    const key = await readSigningKey((await fields.files('key')[0]?.text()) ?? '');
    if (key.publicKey !== publicKey)
      throw new FieldError({ path: 'key', message: 'is not the registered key' });
    return publish(files, key, fields.text('version'));
  };
  return (
    <DialogButton
      label="Publish a skill"
      confirm="Sign and submit"
      submit={submit}
      describe={({ name, version }) =>
        `${name} ${version} waits for the operator's review. Once approved, its files are public.`
      }
    >
      <SkillFilesInput label="The skill's files" placeholder="manifest.json, SKILL.md…" />
      <TextInput name="version" label="Version" placeholder="The one in its files" />
      <KeyInput label="Signing key" placeholder="publisher.pem" withAsterisk />
    </DialogButton>
  );
}
