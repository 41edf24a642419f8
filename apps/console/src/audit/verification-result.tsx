import { Alert } from '@mantine/core';
import type { UseMutationResult } from '@tanstack/react-query';
import { ShieldAlert, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AuditVerdict } from '#shared/contracts';
import { Failure } from '../ui/failure';
import { formatCount, formatMoment } from '../ui/format';

export function VerificationResult({
  check,
}: {
  check: UseMutationResult<AuditVerdict, Error, void>;
}): ReactNode {
  const { data: verdict, error, isPending } = check;
  if (isPending)
    return <Alert color="gray">Checking every hash and signature. A long chain takes a while.</Alert>;
  if (!verdict) return <Failure error={error} title="The chain could not be checked" />;
  if (!verdict.intact) {
    return (
      <Alert
        color="red"
        icon={<ShieldAlert />}
        title={`The chain is broken at entry ${formatCount(verdict.firstBadSeq)}`}
      >
        {verdict.error} Nothing from there on can be trusted.
      </Alert>
    );
  }
  return (
    <Alert color="teal" icon={<ShieldCheck />} title="The chain is intact">
      All {formatCount(verdict.entries)} entries match their hashes and the checkpoint signed{' '}
      {formatMoment(verdict.checkpoint.at)}.
    </Alert>
  );
}
