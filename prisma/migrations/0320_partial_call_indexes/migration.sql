-- For a tenant that its statistics do not show, Postgres rates all indexes that begin with tenant_id alike, and may
-- read the whole tenant to find one id. These conditions leave out no row that is searched for. They keep an index
-- from statements that do not name its column.
DROP INDEX calls_by_key, calls_by_tool, calls_by_tier;
CREATE INDEX calls_by_key ON calls (tenant_id, key_id, id) WHERE key_id IS NOT NULL;
CREATE INDEX calls_by_tool ON calls (tenant_id, tool, id) WHERE tool IS NOT NULL;
CREATE INDEX calls_by_tier ON calls (tenant_id, tier, id) WHERE tier IS NOT NULL;
