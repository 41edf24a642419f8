CREATE TABLE policies (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  version integer NOT NULL,
  document text NOT NULL,
  created_by text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, version)
);
CALL isolate_by_tenant('policies', 'SELECT, INSERT');

-- Set while a held call still owes its rehearsal. A worker that takes it moves the time on, as a lease.
ALTER TABLE calls ADD rehearse_at timestamptz(3);

CREATE TABLE webhooks (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id uuid NOT NULL,
  url text NOT NULL,
  types text[] NOT NULL,
  sealed_secret bytea NOT NULL,
  -- The last event that was turned into a delivery.
  after_txid xid8 NOT NULL DEFAULT pg_current_xact_id(),
  after_id bigint NOT NULL DEFAULT 0,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, id)
);
CALL isolate_by_tenant('webhooks');

-- A delivery is deleted once it succeeds, and has no due time once it is given up.
CREATE TABLE webhook_deliveries (
  tenant_id uuid NOT NULL,
  webhook_id uuid NOT NULL,
  event_id text NOT NULL,
  end_user text,
  payload text NOT NULL,
  attempts integer NOT NULL DEFAULT 0,
  due_at timestamptz(3) DEFAULT now(),
  last_error text,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, webhook_id, event_id),
  FOREIGN KEY (tenant_id, webhook_id) REFERENCES webhooks ON DELETE CASCADE
);
CREATE INDEX ON webhook_deliveries (tenant_id, webhook_id, due_at);
CALL isolate_by_tenant('webhook_deliveries');
