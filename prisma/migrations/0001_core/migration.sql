-- Two roles that own nothing. Requests run as skillyard_tenant, which sees one tenant per transaction;
-- the batched writers and periodic jobs run as skillyard_system. Roles belong to the whole server, so
-- another database may have made them, or be making them now.
DO $$
DECLARE name text;
BEGIN
  FOREACH name IN ARRAY ARRAY['skillyard_tenant', 'skillyard_system'] LOOP
    BEGIN
      IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = name) THEN
        EXECUTE format('CREATE ROLE %I NOLOGIN', name);
      END IF;
    EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL;
    END;
    BEGIN
      EXECUTE format('GRANT %I TO CURRENT_USER', name);
    EXCEPTION WHEN unique_violation OR insufficient_privilege THEN NULL;
    END;
  END LOOP;
END $$;

CREATE FUNCTION current_tenant() RETURNS uuid LANGUAGE sql STABLE
  RETURN NULLIF(current_setting('skillyard.tenant', true), '')::uuid;

-- Every migration that adds a tenant table calls this.
CREATE PROCEDURE isolate_by_tenant(
  name regclass, rights text DEFAULT 'SELECT, INSERT, UPDATE, DELETE', tenant_column text DEFAULT 'tenant_id'
) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
  EXECUTE format('CREATE POLICY own_tenant ON %s TO skillyard_tenant USING (%I = current_tenant())', name, tenant_column);
  EXECUTE format('CREATE POLICY every_tenant ON %s TO skillyard_system USING (true)', name);
  EXECUTE format('GRANT %s ON %s TO skillyard_tenant, skillyard_system', rights, name);
END $$;

CREATE TABLE tenants (
  id uuid PRIMARY KEY,
  slug text NOT NULL UNIQUE,
  settings jsonb NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now()
);
INSERT INTO tenants (id, slug, settings) VALUES ('00000000-0000-0000-0000-000000000000', '_platform', '{}');
CALL isolate_by_tenant('tenants', tenant_column => 'id');

CREATE TABLE api_keys (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id uuid NOT NULL,
  -- Unique across tenants, since the key is what names the tenant.
  hash text NOT NULL UNIQUE,
  name text NOT NULL,
  role text NOT NULL,
  max_tier text NOT NULL,
  tools text[] NOT NULL,
  end_user text,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  expires_at timestamptz(3),
  revoked_at timestamptz(3),
  PRIMARY KEY (tenant_id, id)
);
CALL isolate_by_tenant('api_keys');

CREATE TABLE data_keys (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  purpose text NOT NULL,
  master_id text NOT NULL,
  wrapped bytea NOT NULL,
  PRIMARY KEY (tenant_id, purpose)
);
CALL isolate_by_tenant('data_keys');

CREATE TABLE secrets (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  name text NOT NULL,
  end_user text NOT NULL,
  sealed bytea NOT NULL,
  hosts text[] NOT NULL,
  in_body boolean NOT NULL,
  expose boolean NOT NULL,
  updated_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, name, end_user)
);
CALL isolate_by_tenant('secrets');

-- JSON from outside is kept as text throughout: jsonb refuses U+0000 and lone surrogates, and reorders keys.
CREATE TABLE skill_versions (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  digest text NOT NULL,
  name text NOT NULL,
  model text NOT NULL,
  created_by text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, digest)
);
CREATE INDEX ON skill_versions (tenant_id, name, created_at);
CALL isolate_by_tenant('skill_versions', 'SELECT, INSERT, DELETE');

CREATE TABLE skill_files (
  tenant_id uuid NOT NULL,
  digest text NOT NULL,
  path text NOT NULL,
  content bytea NOT NULL,
  PRIMARY KEY (tenant_id, digest, path),
  FOREIGN KEY (tenant_id, digest) REFERENCES skill_versions ON DELETE CASCADE
);
CALL isolate_by_tenant('skill_files', 'SELECT, INSERT');

CREATE TABLE skills (
  tenant_id uuid NOT NULL,
  name text NOT NULL,
  digest text NOT NULL,
  enabled boolean NOT NULL DEFAULT true,
  repeatable boolean NOT NULL DEFAULT false,
  updated_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, name),
  FOREIGN KEY (tenant_id, digest) REFERENCES skill_versions ON DELETE CASCADE
);
CALL isolate_by_tenant('skills');

CREATE TABLE calls (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id uuid NOT NULL,
  key_id uuid NOT NULL,
  tool text NOT NULL,
  tool_id text NOT NULL,
  skill_owner uuid,
  skill_digest text,
  tier text NOT NULL,
  lane text NOT NULL,
  status text NOT NULL,
  args text NOT NULL,
  result text,
  risk text,
  decision text NOT NULL,
  end_user text,
  session text,
  parent_id uuid,
  depth integer NOT NULL,
  dry_run boolean NOT NULL,
  audited boolean NOT NULL,
  timeout_ms integer NOT NULL,
  attempt integer NOT NULL DEFAULT 0,
  max_attempts integer NOT NULL,
  limit_buckets text,
  idempotency_key text,
  request_digest text,
  traceparent text,
  cancel_requested boolean NOT NULL DEFAULT false,
  lease_until timestamptz(3),
  held_until timestamptz(3),
  decided_by text,
  decided_at timestamptz(3),
  decision_reason text,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  queued_at timestamptz(3) NOT NULL DEFAULT now(),
  started_at timestamptz(3),
  finished_at timestamptz(3),
  -- The final status unless it is `succeeded`: what lists filter by, in a column that a claim leaves alone.
  mishap text GENERATED ALWAYS AS (CASE WHEN finished_at IS NOT NULL THEN nullif(status, 'succeeded') END) STORED,
  PRIMARY KEY (tenant_id, id)
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.02);
CREATE UNIQUE INDEX calls_idempotency ON calls (tenant_id, key_id, idempotency_key) WHERE idempotency_key IS NOT NULL;
-- No index names status or the lease, so that a claim and a renewal rewrite no index entry.
CREATE INDEX calls_unfinished ON calls (tenant_id, id) WHERE finished_at IS NULL;
CREATE INDEX calls_limited ON calls (tenant_id, created_at) WHERE limit_buckets IS NOT NULL;
CREATE INDEX calls_by_key ON calls (tenant_id, key_id, id);
CREATE INDEX calls_by_tool ON calls (tenant_id, tool, id);
CREATE INDEX calls_by_tier ON calls (tenant_id, tier, id);
CREATE INDEX calls_by_mishap ON calls (tenant_id, mishap, id) WHERE mishap IS NOT NULL;
CREATE INDEX calls_by_user ON calls (tenant_id, end_user, id) WHERE end_user IS NOT NULL;
CREATE INDEX calls_by_session ON calls (tenant_id, session, id) WHERE session IS NOT NULL;
CREATE INDEX calls_by_parent ON calls (tenant_id, parent_id, id) WHERE parent_id IS NOT NULL;
CALL isolate_by_tenant('calls');

-- Artifacts, and (with no call) files on their way between a gateway and a sandbox.
CREATE TABLE blobs (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id uuid NOT NULL,
  call_id uuid,
  name text NOT NULL,
  content_type text NOT NULL,
  size integer NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, call_id) REFERENCES calls ON DELETE CASCADE
);
CREATE INDEX ON blobs (tenant_id, call_id);
CREATE INDEX blobs_in_transit ON blobs (created_at) WHERE call_id IS NULL;
CALL isolate_by_tenant('blobs');

CREATE TABLE blob_chunks (
  tenant_id uuid NOT NULL,
  blob_id uuid NOT NULL,
  position integer NOT NULL,
  bytes bytea NOT NULL,
  PRIMARY KEY (tenant_id, blob_id, position),
  FOREIGN KEY (tenant_id, blob_id) REFERENCES blobs ON DELETE CASCADE
);
ALTER TABLE blob_chunks ALTER bytes SET STORAGE EXTERNAL;
CALL isolate_by_tenant('blob_chunks');

CREATE TABLE events (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  -- Readers page by transaction, since ids are handed out in another order than they commit in.
  txid xid8 NOT NULL DEFAULT pg_current_xact_id(),
  id bigint GENERATED ALWAYS AS IDENTITY,
  type text NOT NULL,
  key_id uuid,
  end_user text,
  data text NOT NULL,
  at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, txid, id)
);
CALL isolate_by_tenant('events');

-- The audit tables have no foreign key, because a deleted tenant's chain is kept.
CREATE TABLE audit_entries (
  tenant_id uuid NOT NULL,
  id bigint GENERATED ALWAYS AS IDENTITY,
  at timestamptz(3) NOT NULL DEFAULT now(),
  actor text NOT NULL,
  action text NOT NULL,
  call_id uuid,
  details text NOT NULL,
  seq bigint,
  hash text,
  PRIMARY KEY (tenant_id, id)
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE UNIQUE INDEX audit_chain ON audit_entries (tenant_id, seq) WHERE seq IS NOT NULL;
CREATE INDEX audit_unsealed ON audit_entries (tenant_id, id) WHERE seq IS NULL;
CREATE INDEX audit_by_call ON audit_entries (tenant_id, call_id) WHERE seq IS NOT NULL;
CREATE INDEX audit_by_action ON audit_entries (tenant_id, action, seq) WHERE seq IS NOT NULL;
CALL isolate_by_tenant('audit_entries', 'SELECT, INSERT (tenant_id, actor, action, call_id, details)');
GRANT UPDATE (seq, hash) ON audit_entries TO skillyard_system;
CREATE POLICY sealed_once ON audit_entries AS RESTRICTIVE FOR UPDATE USING (seq IS NULL) WITH CHECK (true);

CREATE TABLE audit_checkpoints (
  tenant_id uuid NOT NULL,
  seq bigint NOT NULL,
  hash text NOT NULL,
  at timestamptz(3) NOT NULL,
  public_key text NOT NULL,
  signature text NOT NULL,
  PRIMARY KEY (tenant_id, seq)
);
CALL isolate_by_tenant('audit_checkpoints', 'SELECT');
GRANT INSERT ON audit_checkpoints TO skillyard_system;

-- The end of each chain. Its row lock lets one sealer at a time work on a tenant.
CREATE TABLE audit_heads (
  tenant_id uuid PRIMARY KEY,
  seq bigint NOT NULL,
  hash text NOT NULL,
  unsigned_since timestamptz(3)
);
CALL isolate_by_tenant('audit_heads', 'SELECT');
GRANT INSERT, UPDATE ON audit_heads TO skillyard_system;

CREATE TABLE workers (
  id uuid PRIMARY KEY,
  offer jsonb NOT NULL,
  alive_until timestamptz(3) NOT NULL
);
GRANT SELECT, INSERT, UPDATE, DELETE ON workers TO skillyard_system;
