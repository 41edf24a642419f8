-- `name` is that of the secret that holds the client. An empty end_user is the whole tenant.
CREATE TABLE oauth_connections (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  name text NOT NULL,
  end_user text NOT NULL,
  -- Null before the first token, and once the provider has withdrawn the grant.
  sealed bytea,
  -- Changes with every write of the tokens, so that a late writer overwrites nothing.
  revision uuid NOT NULL,
  renewing_until timestamptz(3),
  updated_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, name, end_user)
);
CALL isolate_by_tenant('oauth_connections');

CREATE TABLE oauth_links (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  token_hash text NOT NULL,
  name text NOT NULL,
  end_user text NOT NULL,
  terms text NOT NULL,
  expires_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, token_hash)
);
CREATE INDEX oauth_links_by_expiry ON oauth_links (tenant_id, expires_at);
CALL isolate_by_tenant('oauth_links');
