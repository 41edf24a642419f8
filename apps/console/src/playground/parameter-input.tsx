import type { ReactNode } from 'react';
import { Select, Textarea, TextInput } from '../ui/inputs';
import { JsonField } from '../ui/json-field';
import { toText, type Parameter } from './parameters';

export function ParameterInput({ parameter, name }: { parameter: Parameter; name: string }): ReactNode {
  const { kind, choices, description, fallback, isRequired } = parameter;
  const props = { name, description, label: parameter.name, placeholder: fallback, required: isRequired };
  switch (kind) {
    case 'text':
      return <Textarea {...props} autosize maxRows={16} spellCheck={false} />;
    case 'number':
      return <TextInput {...props} type="number" step="any" />;
    case 'choice':
      return (
        <Select
          {...props}
          clearable
          data={choices.map((value) => ({ value, label: toText(JSON.parse(value)) }))}
        />
      );
    case 'json':
      return <JsonField {...props} placeholder={fallback ?? 'JSON'} />;
  }
}
