-- Calls with the same affinity go to one worker for as long as it lives.
ALTER TABLE calls ADD affinity text;

CREATE TABLE affinities (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  key text NOT NULL,
  worker_id uuid NOT NULL REFERENCES workers ON DELETE CASCADE,
  PRIMARY KEY (tenant_id, key)
);
CALL isolate_by_tenant('affinities');

-- A session's cookies and address, encrypted, for when its live page is gone.
CREATE TABLE browser_sessions (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  end_user text NOT NULL,
  name text NOT NULL,
  sealed bytea NOT NULL,
  updated_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, end_user, name)
);
CALL isolate_by_tenant('browser_sessions');
