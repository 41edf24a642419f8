import { Badge, Group, Stack, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { decodeStrictly, type ImportPlan, type ImportResult } from '#shared/contracts';
import { api } from '../api/client';
import { DialogButton } from '../ui/dialog-button';
import { Failure } from '../ui/failure';
import type { Fields } from '../ui/form';
import { FileInput, PasswordInput } from '../ui/inputs';
import { Revealed } from '../ui/hidden-characters';
import { Warnings } from '../ui/warnings';

type Item = ImportPlan['items'][number] & Partial<ImportResult['items'][number]>;

function withoutEmpty(values: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
}

async function readConfig(file: File): Promise<string> {
  const text = decodeStrictly(new Uint8Array(await file.arrayBuffer()));
  if (text === undefined) throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}

function Servers({ items, skipped }: { items: Item[]; skipped: ImportPlan['skipped'] }): ReactNode {
  const rows: Item[] = [
    ...items,
    ...skipped.map(({ name, reason }) => ({ name, notes: [`Left out. ${reason}`] })),
  ];
  return (
    <Stack gap="sm">
      {rows.map(({ name, notes, error, status, changed, enabled, warnings = [], packages = {} }, index) => (
        <div key={index}>
          <Group gap="xs">
            <Text size="sm" fw={600}>
              {name}
            </Text>
            {status && (
              <Badge color={error ? 'red' : 'teal'}>{changed === false ? 'unchanged' : status}</Badge>
            )}
            {enabled === false && <Badge>Disabled</Badge>}
          </Group>
          <Text size="sm" c={error ? 'red' : 'dimmed'}>
            <Revealed>{error ?? notes.join(' ')}</Revealed>
          </Text>
          {Object.entries(packages).map(([named, version]) => (
            <Text key={named} size="sm">
              Pinned: {named} {version}
            </Text>
          ))}
          <Warnings
            warnings={enabled === false ? ['It is disabled. Enable it on its page.', ...warnings] : warnings}
          />
        </div>
      ))}
    </Stack>
  );
}

/** Shows what will be done as soon as a file is chosen, and asks for its placeholders. */
function ImportFields(): ReactNode {
  const [{ config, error }, setChosen] = useState<{ config?: string; error?: Error }>({});
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [variables] = useDebouncedValue(typed, 300);
  const plan = useQuery({
    queryKey: ['import-plan', config, variables],
    queryFn: () => api.post('/v1/connectors/import/plan', { body: { config: config ?? '', variables } }),
    enabled: config !== undefined,
    placeholderData: (earlier) => earlier,
    gcTime: 0,
  });
  return (
    <>
      <FileInput
        name="config"
        label="File"
        description="Such as claude_desktop_config.json, .mcp.json or mcp.json."
        required
        onChange={(file) => {
          if (file)
            readConfig(file).then(
              (text) => setChosen({ config: text }),
              (cause: unknown) => setChosen({ error: cause as Error }),
            );
        }}
      />
      <Failure error={error ?? plan.error} />
      {plan.data?.variables.map((name) => (
        <PasswordInput
          key={name}
          name={`variables.${name}`}
          label={name}
          autoComplete="off"
          onChange={({ target: { value } }) => setTyped(withoutEmpty({ ...typed, [name]: value }))}
        />
      ))}
      {plan.data && !error && <Servers {...plan.data} />}
    </>
  );
}

async function importFile(fields: Fields): Promise<ImportResult> {
  const [file] = fields.files('config');
  const config = file ? await readConfig(file) : '';
  const plan = await api.post('/v1/connectors/import/plan', { body: { config } });
  const variables = withoutEmpty(
    Object.fromEntries(plan.variables.map((name) => [name, fields.exact(`variables.${name}`)])),
  );
  const items = [];
  // One request for each, so that none outlasts a proxy's timeout.
  for (const { name } of plan.items)
    items.push(
      ...(await api.post('/v1/connectors/import', { body: { config, variables, only: [name] } })).items,
    );
  return { items, skipped: plan.skipped };
}

export function ImportServers(): ReactNode {
  return (
    <DialogButton
      label="Import MCP servers"
      confirm="Import"
      button={{ variant: 'default' }}
      submit={importFile}
      result={(result) => <Servers {...result} />}
    >
      <ImportFields />
    </DialogButton>
  );
}
