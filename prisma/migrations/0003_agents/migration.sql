CREATE TABLE models (
  tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
  provider text NOT NULL,
  model text NOT NULL,
  base_url text NOT NULL,
  predict boolean NOT NULL
);
CALL isolate_by_tenant('models');

-- A step is stored before its calls are made, and again with their outcomes once all have ended.
CREATE TABLE run_steps (
  tenant_id uuid NOT NULL,
  call_id uuid NOT NULL,
  position integer NOT NULL,
  plan text NOT NULL,
  outcomes text,
  PRIMARY KEY (tenant_id, call_id, position),
  FOREIGN KEY (tenant_id, call_id) REFERENCES calls ON DELETE CASCADE
);
CALL isolate_by_tenant('run_steps');

-- A sub-agent's key is derived from its creator's, and is revoked with it.
ALTER TABLE api_keys ADD parent_id uuid, ADD FOREIGN KEY (tenant_id, parent_id) REFERENCES api_keys ON DELETE CASCADE;

CREATE TABLE agents (
  tenant_id uuid NOT NULL,
  id uuid NOT NULL,
  key_id uuid NOT NULL,
  end_user text NOT NULL,
  name text NOT NULL,
  status text NOT NULL,
  profile text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, key_id) REFERENCES api_keys ON DELETE CASCADE
);
CREATE UNIQUE INDEX ON agents (tenant_id, end_user, name) WHERE status <> 'archived';
CALL isolate_by_tenant('agents');

-- Decided drafts stay, without their files, so that a rejected pattern is not proposed again.
CREATE TABLE drafts (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id uuid NOT NULL,
  name text NOT NULL,
  origin text NOT NULL,
  status text NOT NULL,
  fingerprint text,
  base_digest text,
  archive bytea,
  summary text NOT NULL,
  last_error text,
  created_by text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  locked_until timestamptz(3),
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, fingerprint)
);
CREATE INDEX ON drafts (tenant_id, name) WHERE status = 'pending';
CALL isolate_by_tenant('drafts');

-- The latest call that learning has looked at.
CREATE TABLE learning_marks (
  tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
  call_id uuid NOT NULL
);
CALL isolate_by_tenant('learning_marks');
CREATE INDEX calls_in_sessions ON calls (tenant_id, id) WHERE session IS NOT NULL AND finished_at IS NOT NULL;
