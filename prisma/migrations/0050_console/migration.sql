-- A browser's session, or a link that can be traded for one once.
CREATE TABLE sign_ins (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  -- Unique across tenants, since the token is what names the tenant.
  token_hash text NOT NULL UNIQUE,
  kind text NOT NULL,
  key_hash text NOT NULL,
  expires_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, token_hash)
);
CALL isolate_by_tenant('sign_ins');

-- Finished calls, counted by the minute and by the hour. `latency` is a histogram's bin.
CREATE TABLE call_counts (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  grain text NOT NULL,
  at timestamptz(3) NOT NULL,
  tool text NOT NULL,
  tier text NOT NULL,
  latency integer NOT NULL,
  calls integer NOT NULL,
  errors integer NOT NULL,
  PRIMARY KEY (tenant_id, grain, at, tool, tier, latency)
) WITH (fillfactor = 80);
CALL isolate_by_tenant('call_counts');

-- The last event that call_counts includes.
CREATE TABLE call_count_cursors (
  tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
  txid xid8 NOT NULL DEFAULT '0',
  event_id bigint NOT NULL DEFAULT 0
);
CALL isolate_by_tenant('call_count_cursors');
