import { useMutation } from '@tanstack/react-query';
import { useRef, useState } from 'react';
import { notify, notifyOfReply, type Notice } from '../ui/notify';
import { queryClient } from './client';
import { describeError } from './error-wording';

/** The server often answers between the two clicks of a double click. */
const DOUBLE_CLICK_MS = 500;

export interface Change<Result, Input = void> {
  /** Does nothing while `isPending`. */
  mutate: (input: Input) => void;
  isPending: boolean;
  isSuccess: boolean;
  /** The input of the last attempt, and its reply or error. */
  variables: Input | undefined;
  data: Result | undefined;
  error: Error | null;
}

/** A change, after which everything on screen is read again. The caller shows its outcome. */
export function useApiMutation<Result, Input = void>(
  change: (input: Input) => Promise<Result>,
): Change<Result, Input> {
  const { mutateAsync, isSuccess, variables, data, error } = useMutation({
    mutationFn: change,
    onSettled: () => void queryClient.invalidateQueries(),
  });
  // The state reaches the button only with the next render, which may be after the second click.
  const isRunning = useRef(false);
  const [isPending, setPending] = useState(false);
  const setRunning = (value: boolean): void => {
    isRunning.current = value;
    setPending(value);
  };
  const mutate = (input: Input): void => {
    if (isRunning.current) return;
    setRunning(true);
    const doubleClick = new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS));
    void Promise.all([mutateAsync(input), doubleClick])
      .catch(() => undefined)
      .then(() => setRunning(false));
  };
  return { mutate, isPending, isSuccess, variables, data, error };
}

/** A change whose outcome is a notification: what `describe` makes of the reply, and the reply's warnings. */
export function useMutationWithNotice<Result, Input = void>(
  change: (input: Input) => Promise<Result>,
  describe: (reply: Result) => Notice,
): Change<Result, Input> {
  return useApiMutation(async (input: Input) => {
    try {
      const reply = await change(input);
      notifyOfReply(reply, describe);
      return reply;
    } catch (error) {
      notify({ failure: describeError(error as Error) });
      throw error;
    }
  });
}
