import { Badge, Button, Paper, Switch } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { unchecked, type Schemas, type Versioned } from '#shared/sdk';
import type { ModelInfo } from '#shared/contracts';
import { useApiMutation } from '../api/changes';
import { api, readIfSet } from '../api/client';
import { Form, parseJson, type Fields } from '../ui/form';
import { Select, TextInput } from '../ui/inputs';
import { JsonField } from '../ui/json-field';
import { Loaded } from '../ui/loaded';
import { notifyOfReply } from '../ui/notify';
import { Page } from '../ui/page';
import { RemoveButton } from '../ui/remove-button';
import { useConflict } from '../ui/use-conflict';
import { ModelKey } from './model-key';

const PROVIDERS: Record<ModelInfo['provider'], string> = {
  'openai-responses': 'OpenAI (Responses)',
  openai: 'OpenAI (Chat Completions)',
  'openai-compatible': 'OpenAI-compatible',
  anthropic: 'Anthropic',
  gemini: 'Gemini',
};

type Stored = Versioned<ModelInfo | null>;

const readModel = (): Promise<Stored> => readIfSet(api.getVersioned('/v1/model'));

function saveModel(fields: Fields, headers: Record<string, string>): Promise<ModelInfo> {
  const options = fields.text('options');
  const body: Schemas['NewModel'] = {
    provider: unchecked(fields.text('provider')),
    model: fields.text('model') ?? '',
    baseUrl: fields.text('baseUrl'),
    apiKey: fields.text('apiKey'),
    predict: fields.flag('predict'),
    options: unchecked(options && parseJson(options, 'options')),
  };
  return api.put('/v1/model', { body, headers });
}

function ModelForm({ stored }: { stored: Stored }): ReactNode {
  const [base, setBase] = useState(stored);
  const model = base.value;
  const { send, notice } = useConflict(base, (value) => value ?? null);
  const save = useApiMutation(async (fields: Fields) => {
    const reply = await send((headers) => saveModel(fields, headers));
    notifyOfReply(reply, (saved) => `The model is set to ${saved.model}.`);
    setBase(await readModel());
  });
  const [provider, setProvider] = useState<string | null>(model?.provider ?? 'openai');
  // A stored key must not be sent to another provider's address.
  const kept = provider === model?.provider ? model : undefined;
  const [baseUrl, setBaseUrl] = useState(model?.baseUrl ?? '');
  return (
    <Paper p="md" maw={560}>
      <Form
        onSubmit={save.mutate}
        error={save.error}
        buttons={
          <Button type="submit" ml="auto" loading={save.isPending}>
            Save
          </Button>
        }
      >
        <Select
          name="provider"
          label="Provider"
          data={Object.entries(PROVIDERS).map(([value, label]) => ({ value, label }))}
          value={provider}
          onChange={(chosen) => {
            setProvider(chosen);
            setBaseUrl(chosen === model?.provider ? model.baseUrl : '');
          }}
          allowDeselect={false}
        />
        <TextInput name="model" label="Model" defaultValue={model?.model} required />
        <TextInput
          name="baseUrl"
          type="url"
          label="Base URL"
          description="Leave it empty for the provider's own."
          value={baseUrl}
          onChange={({ target }) => setBaseUrl(target.value)}
        />
        <ModelKey baseUrl={baseUrl} savedUrl={model?.baseUrl} />
        <JsonField
          key={`options of ${provider ?? ''}`}
          name="options"
          label="Options"
          description="A JSON object that is merged into every request, under the provider's own names."
          placeholder='{"temperature": 0.2}'
          defaultValue={kept?.options && JSON.stringify(kept.options, null, 2)}
        />
        <Switch
          name="predict"
          label="Predict the consequences of RESTRICTED and PRIVILEGED calls"
          description="Their arguments are then sent to the model."
          defaultChecked={model?.predict ?? true}
        />
        {notice}
      </Form>
    </Paper>
  );
}

export default function ModelPage(): ReactNode {
  return (
    <Loaded<Stored> query={useQuery({ queryKey: ['model'], queryFn: readModel, gcTime: 0 })}>
      {(stored) => (
        <Page
          title="Model"
          about="Drives runs, sub-agents and generated skills. Its key is kept in the vault."
          badges={!stored.value && <Badge>Not set</Badge>}
          actions={
            stored.value && (
              <RemoveButton verb="Remove" name="the model" remove={() => api.delete('/v1/model')}>
                Its key is deleted, and runs stop working.
              </RemoveButton>
            )
          }
        >
          <ModelForm key={stored.value ? 'set' : 'unset'} stored={stored} />
        </Page>
      )}
    </Loaded>
  );
}
