-- Deleting a key looks for the agents and schedules of each key below it, and deleting a version for its skill.
CREATE INDEX agents_by_key ON agents (tenant_id, key_id);
CREATE INDEX schedules_by_key ON schedules (tenant_id, key_id);
CREATE INDEX skills_by_digest ON skills (tenant_id, digest);

-- Each search for due webhooks asks whether an audit feed has a delivery open.
CREATE INDEX webhook_deliveries_of_audit ON webhook_deliveries (tenant_id, webhook_id) WHERE event_id LIKE 'audit-%';
