import { Button, Group, Modal, Stack, type ButtonProps } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useChange } from '../api/hooks';
import { Failure } from './failure';
import { Form, type Fields } from './form';

interface DialogProps<Result> {
  /** The label of the opening button, and of the submit button unless `confirm` is given. */
  label: string;
  title?: string;
  confirm?: string;
  button?: ButtonProps;
  submit: (fields: Fields) => Promise<Result>;
  /** Replaces the form after success. If absent, the dialog closes. */
  result?: (result: Result) => ReactNode;
  children: ReactNode;
}

export const IN_ROW: ButtonProps = { variant: 'subtle', size: 'compact-sm' };
export const DANGER_IN_ROW: ButtonProps = { ...IN_ROW, color: 'red' };

function Content<Result>({
  label,
  confirm = label,
  button,
  submit,
  result,
  children,
  close,
}: DialogProps<Result> & { close: () => void }): ReactNode {
  const change = useChange(submit);
  if (result && change.isSuccess) {
    return (
      <Stack gap="sm">
        {result(change.data)}
        <Button ml="auto" onClick={close} autoFocus>
          Done
        </Button>
      </Stack>
    );
  }
  return (
    <Form onSubmit={(fields) => change.mutate(fields, { onSuccess: result ? undefined : close })}>
      {children}
      <Failure error={change.error} />
      <Group justify="flex-end" gap="xs" mt="xs">
        <Button variant="default" onClick={close}>
          Cancel
        </Button>
        <Button type="submit" color={button?.color} loading={change.isPending}>
          {confirm}
        </Button>
      </Group>
    </Form>
  );
}

/** A button that opens a form, or asks for confirmation. A refusal is shown in it, and loses no input. */
export function DialogButton<Result>(props: DialogProps<Result>): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  const { label, title = label, button } = props;
  return (
    <>
      <Button {...button} onClick={open}>
        {label}
      </Button>
      <Modal opened={isOpen} onClose={close} title={title} size="32rem" closeOnClickOutside={false}>
        <Content {...props} close={close} />
      </Modal>
    </>
  );
}
