ALTER TABLE models ADD updated_at timestamptz(3) NOT NULL DEFAULT now();
