import type { ChangeEvent, ReactNode } from 'react';
import { NumberInput, Select, Textarea } from '../ui/inputs';
import { JsonField } from '../ui/json-field';
import { toText, type Parameter } from './parameters';

interface InputProps {
  parameter: Parameter;
  value: string;
  onChange: (value: string) => void;
}

export function ParameterInput({ parameter, value, onChange }: InputProps): ReactNode {
  const { name, kind, choices, description, fallback, isRequired } = parameter;
  const props = {
    path: name,
    label: name,
    description,
    placeholder: fallback,
    required: isRequired,
    value,
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => onChange(target.value),
  };
  switch (kind) {
    case 'text':
      return <Textarea {...props} autosize maxRows={16} spellCheck={false} />;
    case 'number':
      return <NumberInput {...props} />;
    case 'choice':
      return (
        <Select
          {...props}
          clearable
          data={choices.map((choice) => ({ value: choice, label: toText(JSON.parse(choice)) }))}
          value={value || null}
          onChange={(choice) => onChange(choice ?? '')}
        />
      );
    case 'json':
      return <JsonField {...props} placeholder={fallback ?? 'JSON'} />;
  }
}
