CREATE TABLE registry_publishers (
  tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
  public_key text NOT NULL
);
CALL isolate_by_tenant('registry_publishers');

-- The tenant is the publisher. `name_key` is the name as tools are looked up, where `-` equals `_`.
CREATE TABLE registry_items (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id uuid NOT NULL,
  name text NOT NULL,
  name_key text NOT NULL,
  version text NOT NULL,
  description text NOT NULL,
  publisher text NOT NULL,
  public_key text NOT NULL,
  signature text NOT NULL,
  sha256 text NOT NULL,
  size integer NOT NULL,
  archive bytea NOT NULL,
  manifest text NOT NULL,
  permissions text NOT NULL,
  status text NOT NULL,
  notes text,
  downloads integer NOT NULL DEFAULT 0,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, name_key, version)
);
CREATE INDEX registry_items_by_name ON registry_items (name_key);
CREATE INDEX registry_items_by_sha256 ON registry_items (sha256);
CALL isolate_by_tenant('registry_items');

-- `refs` are the names by which the install may ask for the item.
CREATE TABLE install_tokens (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  token_hash text NOT NULL,
  refs text[] NOT NULL,
  item text NOT NULL,
  expires_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, token_hash)
);
CALL isolate_by_tenant('install_tokens');

-- Where a skill version came from. A row outlives the skill, and so does the key that it pins.
CREATE TABLE market_installs (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  digest text NOT NULL,
  name_key text NOT NULL,
  version text NOT NULL,
  publisher text NOT NULL,
  public_key text NOT NULL,
  pinned boolean NOT NULL,
  sha256 text NOT NULL,
  permissions text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, digest)
);
CALL isolate_by_tenant('market_installs');
