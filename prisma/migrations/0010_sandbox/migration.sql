-- One row. Its id labels this install's containers and volumes on an engine that others may share.
CREATE TABLE installation (id uuid PRIMARY KEY DEFAULT gen_random_uuid());
INSERT INTO installation DEFAULT VALUES;
GRANT SELECT ON installation TO skillyard_system;

-- The processes that own sandboxes. Those of a process that falls silent are removed.
CREATE TABLE sandbox_owners (id uuid PRIMARY KEY, alive_until timestamptz NOT NULL);
GRANT SELECT, INSERT, UPDATE, DELETE ON sandbox_owners TO skillyard_system;

-- What each workspace held when last measured. The tenant's own has the empty end_user.
CREATE TABLE workspaces (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  end_user text NOT NULL,
  bytes bigint NOT NULL,
  PRIMARY KEY (tenant_id, end_user)
);
CALL isolate_by_tenant('workspaces');
