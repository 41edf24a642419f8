import * as Mantine from '@mantine/core';
import type { ComponentType, ReactNode } from 'react';
import { useFieldError } from './form';

interface FieldProps {
  name?: string;
  label?: ReactNode;
  'aria-label'?: string;
  error?: ReactNode;
}

/** `path` is the field's place in the request, such as `limits.diskBytes`, where that is not its `name`. */
type Input<Props> = (props: Props & { path?: string }) => ReactNode;

/** Makes an input show the issues that its form's error has with it. */
function showingIssues<Props extends FieldProps>(Plain: ComponentType<Props>): Input<Props> {
  return function Field({ path, ...rest }) {
    const props = rest as unknown as Props;
    const label = typeof props.label === 'string' ? props.label : props['aria-label'];
    const error = useFieldError(path ?? props.name, label);
    return <Plain {...props} error={props.error ?? error} />;
  };
}

export const TextInput = showingIssues<Mantine.TextInputProps>(Mantine.TextInput);
export const PasswordInput = showingIssues<Mantine.PasswordInputProps>(Mantine.PasswordInput);
export const Textarea = showingIssues<Mantine.TextareaProps>(Mantine.Textarea);
export const TagsInput = showingIssues<Mantine.TagsInputProps>(Mantine.TagsInput);
export const FileInput = showingIssues<Mantine.FileInputProps>(Mantine.FileInput);
export const FilesInput = showingIssues<Mantine.FileInputProps<true>>(Mantine.FileInput);
export const Select = showingIssues<Mantine.SelectProps>(Mantine.Select);

/** Takes any number as typed, and leaves judging it to the server: nothing is rounded, clamped or dropped. */
export const NumberInput: typeof TextInput = (props) => <TextInput type="number" step="any" {...props} />;
