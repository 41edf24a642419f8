import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { useCall } from '../calls/use-call';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { ApprovalCard } from './approval-card';

export default function ApprovalPage(): ReactNode {
  return (
    <Page parent="Approvals" title="Review a call">
      <Loaded query={useCall(useParams().id)}>{(call) => <ApprovalCard call={call} />}</Loaded>
    </Page>
  );
}
