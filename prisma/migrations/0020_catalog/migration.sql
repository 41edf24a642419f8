-- `history` is the stack of earlier current versions that a rollback pops.
ALTER TABLE skills ADD path text, ADD history text[] NOT NULL DEFAULT '{}';

-- What each path in a watched folder gave. `name` and `digest` stay at its last good version while it is broken.
CREATE TABLE skill_sources (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  path text NOT NULL,
  name text,
  digest text,
  error text,
  shadowed boolean NOT NULL,
  PRIMARY KEY (tenant_id, path)
);
CALL isolate_by_tenant('skill_sources');

-- Installs that outlasted their request.
CREATE TABLE skill_installations (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id uuid NOT NULL,
  outcome text,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, id)
);
CALL isolate_by_tenant('skill_installations');

ALTER TABLE secrets ADD from_environment boolean NOT NULL DEFAULT false;
