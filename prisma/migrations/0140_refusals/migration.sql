-- Requests for a call that admission refused. `tier` is null if there was no such tool, and `args` if they were not kept.
CREATE TABLE refusals (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id uuid NOT NULL,
  key_id uuid NOT NULL,
  tool text NOT NULL,
  tier text,
  args text,
  code text NOT NULL,
  message text NOT NULL,
  end_user text,
  session text,
  parent_id uuid,
  dry_run boolean NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, id)
);
CREATE INDEX refusals_by_key ON refusals (tenant_id, key_id, id);
CREATE INDEX refusals_by_tool ON refusals (tenant_id, tool, id);
CREATE INDEX refusals_by_tier ON refusals (tenant_id, tier, id);
CREATE INDEX refusals_by_user ON refusals (tenant_id, end_user, id) WHERE end_user IS NOT NULL;
CREATE INDEX refusals_by_session ON refusals (tenant_id, session, id) WHERE session IS NOT NULL;
CREATE INDEX refusals_by_parent ON refusals (tenant_id, parent_id, id) WHERE parent_id IS NOT NULL;
CALL isolate_by_tenant('refusals', 'SELECT, INSERT, DELETE');

-- Refusals by the minute and by the hour. Unknown tools share the empty `tool` and `tier`, so that names add no rows.
CREATE TABLE refusal_counts (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  grain text NOT NULL,
  at timestamptz(3) NOT NULL,
  tool text NOT NULL,
  tier text NOT NULL,
  refused integer NOT NULL,
  PRIMARY KEY (tenant_id, grain, at, tool, tier)
) WITH (fillfactor = 80);
CALL isolate_by_tenant('refusal_counts');
