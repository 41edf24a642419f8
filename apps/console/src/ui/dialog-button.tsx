import { Button, Group, Modal, Stack, type ButtonProps } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useApiMutation } from '../api/changes';
import { Form, type Fields } from './form';
import { notifyOfReply, type Notice } from './notify';
import { Revealed } from './hidden-characters';

interface DialogProps<Result> {
  /** The label of the opening button, and of the submit button unless `confirm` is given. */
  label: string;
  title?: string;
  confirm?: string;
  button?: ButtonProps;
  submit: (fields: Fields) => Promise<Result>;
  /** Replaces the form after success. If absent, the dialog closes and the reply's warnings are notified. */
  result?: (result: Result) => ReactNode;
  /** The notification to show as the dialog closes. */
  describe?: (result: Result) => Notice;
  children: ReactNode;
}

export const IN_ROW: ButtonProps = { variant: 'subtle', size: 'compact-sm' };
export const DANGER_IN_ROW: ButtonProps = { ...IN_ROW, color: 'red' };

export function DialogForm<Result>({
  label,
  confirm = label,
  button,
  submit,
  result,
  describe,
  children,
  close,
}: DialogProps<Result> & { close: () => void }): ReactNode {
  const change = useApiMutation(async (fields: Fields) => {
    const reply = await submit(fields);
    if (!result) {
      notifyOfReply(reply, describe);
      close();
    }
    return { reply };
  });
  if (result && change.data) {
    // The second half of a double click or Enter must not dismiss what is shown only once.
    return (
      <Stack gap="sm">
        <Revealed>{result(change.data.reply)}</Revealed>
        <Button
          ml="auto"
          aria-disabled={change.isPending}
          onClick={change.isPending ? undefined : close}
          autoFocus
        >
          Done
        </Button>
      </Stack>
    );
  }
  const buttons = (
    <Group justify="flex-end" gap="xs" mt="xs">
      <Button variant="default" onClick={close}>
        Cancel
      </Button>
      <Button type="submit" color={button?.color} loading={change.isPending}>
        {confirm}
      </Button>
    </Group>
  );
  return (
    <Form onSubmit={change.mutate} error={change.error} buttons={buttons}>
      {children}
    </Form>
  );
}

type ModalProps = Pick<DialogProps<unknown>, 'label' | 'title' | 'button'> & {
  children: (close: () => void) => ReactNode;
};

/** With `DialogForm`, for a dialog that must load something before it shows its form. */
export function ModalButton({ label, title = label, button, children }: ModalProps): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  return (
    <>
      <Button {...button} onClick={open}>
        {label}
      </Button>
      <Modal
        opened={isOpen}
        onClose={close}
        title={<Revealed>{title}</Revealed>}
        size="32rem"
        closeOnClickOutside={false}
      >
        {children(close)}
      </Modal>
    </>
  );
}

/** A button that opens a form, or asks for confirmation. A refusal is shown in it, and loses no input. */
export function DialogButton<Result>(props: DialogProps<Result>): ReactNode {
  return <ModalButton {...props}>{(close) => <DialogForm {...props} close={close} />}</ModalButton>;
}
