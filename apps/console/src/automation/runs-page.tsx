import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { api } from '../api/client';
import { usePages } from '../api/hooks';
import { CALLER, STATUS, TOOK, WHEN } from '../calls/call-columns';
import { useHasRole } from '../session/identity';
import { ListTable } from '../ui/data-table';
import { DialogButton } from '../ui/dialog-button';
import { Empty } from '../ui/empty';
import type { Fields } from '../ui/form';
import { Textarea } from '../ui/inputs';
import { RowLink } from '../ui/links';
import { Named } from '../ui/name-cell';
import { Page } from '../ui/page';

function StartRun(): ReactNode {
  const navigate = useNavigate();
  const start = async (fields: Fields): Promise<void> => {
    const { id } = await api.post('/v1/runs', {
      body: { prompt: fields.text('prompt') ?? '', waitMs: 0 },
    });
    await navigate(id);
  };
  return (
    <DialogButton label="Start a run" confirm="Start" submit={start}>
      <Textarea
        name="prompt"
        label="What should the agent do?"
        description="It uses this key's tools."
        autosize
        minRows={3}
        required
        data-autofocus
      />
    </DialogButton>
  );
}

export default function RunsPage(): ReactNode {
  return (
    <Page
      title="Runs"
      about="Prompts worked through by the tenant's model, step by step."
      actions={useHasRole('agent', 'admin') && <StartRun />}
    >
      <ListTable
        query={usePages('/v1/runs', {}, true)}
        clickable
        rowKey={({ id }) => id}
        empty={
          <Empty icon={Workflow} title="No runs yet">
            A run needs a model. Once an admin has set one, start a run here or with skillyard run.
          </Empty>
        }
        columns={[
          {
            title: 'Prompt',
            cell: ({ id, args }) => <Named name={<RowLink to={id}>{String(args.prompt)}</RowLink>} />,
          },
          STATUS,
          CALLER,
          TOOK,
          WHEN,
        ]}
      />
    </Page>
  );
}
