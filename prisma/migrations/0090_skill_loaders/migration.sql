-- Which version of its format's loader made `model`.
ALTER TABLE skill_versions ADD loader integer NOT NULL DEFAULT 1;

-- What newer loaders made of a version's files. The first model stays, for processes that are not upgraded yet.
CREATE TABLE skill_readings (
  tenant_id uuid NOT NULL,
  digest text NOT NULL,
  loader integer NOT NULL,
  model text NOT NULL,
  PRIMARY KEY (tenant_id, digest, loader),
  FOREIGN KEY (tenant_id, digest) REFERENCES skill_versions ON DELETE CASCADE
);
CALL isolate_by_tenant('skill_readings', 'SELECT, INSERT');
