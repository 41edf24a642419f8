-- A skill's crons run with the rights of whoever made its version current, and are read again after each change.
ALTER TABLE skills ADD installed_by text, ADD crons_read_at timestamptz(3);
CREATE INDEX skills_with_unread_crons ON skills (tenant_id) WHERE crons_read_at IS DISTINCT FROM updated_at;

CREATE TABLE schedules (
  tenant_id uuid NOT NULL,
  id uuid NOT NULL,
  kind text NOT NULL,
  key_id uuid NOT NULL,
  end_user text NOT NULL,
  skill text,
  name text NOT NULL,
  timing text NOT NULL,
  details text NOT NULL,
  state text NOT NULL DEFAULT '{}',
  status text NOT NULL,
  due_at timestamptz(3),
  claimed_until timestamptz(3),
  last_fired_at timestamptz(3),
  last_call_id uuid,
  -- The last call has not been reported yet. Nothing more fires until it has.
  awaits_call boolean NOT NULL DEFAULT false,
  last_error text,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, key_id) REFERENCES api_keys ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, skill) REFERENCES skills ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX schedules_due ON schedules (due_at) WHERE status = 'active';
CREATE INDEX schedules_awaiting ON schedules (tenant_id) WHERE awaits_call;
CREATE INDEX ON schedules (tenant_id, end_user);
CALL isolate_by_tenant('schedules');
