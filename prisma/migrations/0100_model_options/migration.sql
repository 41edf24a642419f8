-- JSON text that is merged into every request to the model.
ALTER TABLE models ADD COLUMN options text;

-- A parent call that waits, for a provider's rate limit say, is not started again before this.
ALTER TABLE calls ADD COLUMN resume_at timestamptz(3);
