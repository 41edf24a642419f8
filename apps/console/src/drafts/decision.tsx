import { Button, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { DraftDecision, DraftDetail } from '#shared/contracts';
import { useMutationWithNotice } from '../api/changes';
import { api } from '../api/client';
import { DialogButton } from '../ui/dialog-button';
import { Warnings } from '../ui/warnings';

const APPROVE = 'Approve and install';

function describeDecision({ skill_id: name, registered }: DraftDecision): string {
  return registered ? `Installed ${name}.` : `Discarded the draft of ${name}.`;
}

export function Decision({ draft: { id, name, origin, warnings } }: { draft: DraftDetail }): ReactNode {
  const decide = (verb: 'approve' | 'reject'): Promise<DraftDecision> =>
    api.post(`/api/skills/${verb}`, { body: { skill_id: id } });
  const approve = useMutationWithNotice(() => decide('approve'), describeDecision);
  return (
    <>
      <DialogButton
        label="Reject"
        title={`Reject ${name}?`}
        button={{ variant: 'default', color: 'red' }}
        submit={() => decide('reject')}
        describe={describeDecision}
      >
        <Text size="sm">
          Its files are deleted{origin === 'learned' && ', and the same calls are not proposed again'}.
        </Text>
      </DialogButton>
      {warnings.length > 0 ? (
        <DialogButton
          label={APPROVE}
          title={`Install ${name}?`}
          confirm="Install anyway"
          submit={() => decide('approve')}
          describe={describeDecision}
        >
          <Warnings warnings={warnings} />
        </DialogButton>
      ) : (
        <Button disabled={approve.isSuccess} loading={approve.isPending} onClick={() => approve.mutate()}>
          {APPROVE}
        </Button>
      )}
    </>
  );
}
