import { Badge, Button, Drawer, Group, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { SkillDetail, SkillVersionInfo } from '#shared/contracts';
import { api } from '../api/client';
import { useAll } from '../api/hooks';
import { Actor } from '../calls/actor';
import { DataTable } from '../ui/data-table';
import { DialogButton, IN_ROW } from '../ui/dialog-button';
import { Loaded } from '../ui/loaded';
import { Section } from '../ui/section';
import { Time } from '../ui/time';
import { Changes, useFiles } from './changes';

function Comparison({ name, from, to }: { name: string; from: string; to: string }): ReactNode {
  const older = useFiles(name, from);
  const newer = useFiles(name, to);
  return (
    <Loaded query={older}>
      {(before) => (
        <Loaded query={newer}>{(after) => <Changes before={before.files} after={after.files} />}</Loaded>
      )}
    </Loaded>
  );
}

export function Versions({
  skill: { name, digest: current },
  canRollBack,
}: {
  skill: SkillDetail;
  canRollBack: boolean;
}): ReactNode {
  const versions = useAll('/v1/skills/{name}/versions', { params: { name } });
  const [compared, compare] = useState<SkillVersionInfo>();
  const renderActions = (version: SkillVersionInfo): ReactNode => (
    <Group gap={0} justify="flex-end">
      <Button {...IN_ROW} onClick={() => compare(version)}>
        Compare
      </Button>
      {canRollBack && (
        <DialogButton
          label="Roll back"
          title={`Roll back to ${version.version}?`}
          button={IN_ROW}
          submit={() =>
            api.post('/v1/skills/{name}/rollback', { params: { name }, body: { to: version.digest } })
          }
        >
          New calls will use it at once. Calls already accepted keep their version.
        </DialogButton>
      )}
    </Group>
  );
  return (
    <Section title="Versions" flush>
      <Loaded query={versions}>
        {(rows) => (
          <DataTable
            rows={rows}
            rowKey={({ digest }) => digest}
            columns={[
              {
                title: 'Version',
                cell: ({ version, digest }) => (
                  <>
                    {version}
                    <Text size="xs" c="dimmed" ff="monospace">
                      {digest.slice(0, 8)}
                    </Text>
                  </>
                ),
              },
              { title: 'By', wide: true, cell: ({ createdBy }) => <Actor actor={createdBy} /> },
              { title: 'Added', cell: ({ createdAt }) => <Time at={createdAt} /> },
              {
                cell: (version) =>
                  version.current ? <Badge color="teal">Current</Badge> : renderActions(version),
              },
            ]}
          />
        )}
      </Loaded>
      <Drawer
        size="xl"
        opened={compared !== undefined}
        onClose={() => compare(undefined)}
        title={compared && `From ${compared.version} to the current version`}
      >
        {compared && <Comparison name={name} from={compared.digest} to={current} />}
      </Drawer>
    </Section>
  );
}
