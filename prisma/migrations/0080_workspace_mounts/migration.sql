-- A sandbox that has a workspace mounted. The row stays until the workspace's size is known after the
-- sandbox has ended, so another worker can measure what a lost worker's calls wrote.
CREATE TABLE workspace_mounts (
  id uuid PRIMARY KEY,
  tenant_id uuid NOT NULL,
  end_user text NOT NULL,
  worker_id uuid NOT NULL,
  FOREIGN KEY (tenant_id, end_user) REFERENCES workspaces ON DELETE CASCADE
);
CALL isolate_by_tenant('workspace_mounts');
