-- A webhook's latest attempts. They hold no payload, so none goes with a user.
CREATE TABLE webhook_attempts (
  tenant_id uuid NOT NULL,
  webhook_id uuid NOT NULL,
  id uuid NOT NULL,
  event_id text NOT NULL,
  type text NOT NULL,
  attempt integer NOT NULL,
  at timestamptz(3) NOT NULL,
  duration_ms integer NOT NULL,
  -- Null if the endpoint did not answer.
  status integer,
  -- Null if the event was delivered.
  error text,
  PRIMARY KEY (tenant_id, webhook_id, id),
  FOREIGN KEY (tenant_id, webhook_id) REFERENCES webhooks ON DELETE CASCADE
);
CALL isolate_by_tenant('webhook_attempts');
