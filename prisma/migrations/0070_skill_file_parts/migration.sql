-- A large file is stored as several rows, so that no statement has to carry all of it.
ALTER TABLE skill_files
  ADD position integer NOT NULL DEFAULT 0,
  DROP CONSTRAINT skill_files_pkey,
  ADD PRIMARY KEY (tenant_id, digest, path, position);
