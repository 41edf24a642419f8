-- As in 0320, for the other tables. Apart from it, so that calls are not locked meanwhile.
DROP INDEX agents_by_key, blobs_tenant_id_call_id_idx, entities_by_type, relations_by_name, relations_by_target,
  refusals_by_key, refusals_by_tool, refusals_by_tier, schedules_tenant_id_end_user_idx, schedules_by_key,
  sign_ins_by_key, skill_versions_tenant_id_name_created_at_idx, skills_by_digest,
  webhook_deliveries_tenant_id_webhook_id_due_at_idx,
  oauth_links_by_expiry;
CREATE INDEX agents_by_key ON agents (tenant_id, key_id) WHERE key_id IS NOT NULL;
CREATE INDEX blobs_by_call ON blobs (tenant_id, call_id) WHERE call_id IS NOT NULL;
CREATE INDEX entities_by_type ON entities (tenant_id, end_user, type, key) WHERE type IS NOT NULL;
CREATE INDEX relations_by_name ON relations (tenant_id, end_user, relation, source) WHERE relation IS NOT NULL;
CREATE INDEX relations_by_target ON relations (tenant_id, end_user, target) WHERE target IS NOT NULL;
CREATE INDEX refusals_by_key ON refusals (tenant_id, key_id, id) WHERE key_id IS NOT NULL;
CREATE INDEX refusals_by_tool ON refusals (tenant_id, tool, id) WHERE tool IS NOT NULL;
CREATE INDEX refusals_by_tier ON refusals (tenant_id, tier, id) WHERE tier IS NOT NULL;
CREATE INDEX schedules_by_user ON schedules (tenant_id, end_user) WHERE end_user IS NOT NULL;
CREATE INDEX schedules_by_key ON schedules (tenant_id, key_id) WHERE key_id IS NOT NULL;
CREATE INDEX sign_ins_by_key ON sign_ins (tenant_id, key_hash) WHERE key_hash IS NOT NULL;
CREATE INDEX skill_versions_by_name ON skill_versions (tenant_id, name, created_at) WHERE name IS NOT NULL;
CREATE INDEX skills_by_digest ON skills (tenant_id, digest) WHERE digest IS NOT NULL;
CREATE INDEX webhook_deliveries_by_due ON webhook_deliveries (tenant_id, webhook_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX oauth_links_by_expiry ON oauth_links (tenant_id, expires_at) WHERE expires_at IS NOT NULL;
