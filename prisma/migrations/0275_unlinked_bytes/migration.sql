-- Files that have no name are seen only by the sandbox that holds them.
ALTER TABLE workspace_mounts ADD COLUMN unlinked_bytes bigint NOT NULL DEFAULT 0;
