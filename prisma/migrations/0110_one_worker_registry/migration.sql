-- A worker that offers no lanes takes no calls, but still owns its sandboxes and mounts.
ALTER TABLE workers ALTER offer SET DEFAULT '{"lanes": [], "tiers": [], "missing": {}}';

LOCK TABLE sandbox_owners;
INSERT INTO workers (id, alive_until) SELECT id, alive_until FROM sandbox_owners ON CONFLICT DO NOTHING;
DROP TABLE sandbox_owners;

-- For workers that are not upgraded yet. Without it, old and new workers would remove each other's sandboxes.
CREATE VIEW sandbox_owners AS SELECT id, alive_until FROM workers;
GRANT SELECT, INSERT, UPDATE, DELETE ON sandbox_owners TO skillyard_system;
