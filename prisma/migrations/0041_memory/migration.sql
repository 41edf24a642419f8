-- Both are trusted extensions, which a database's owner may create.
CREATE EXTENSION IF NOT EXISTS pg_trgm;
CREATE EXTENSION IF NOT EXISTS btree_gin;

CREATE TABLE memories (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  id uuid NOT NULL,
  end_user text NOT NULL,
  kind text NOT NULL,
  text text NOT NULL,
  words tsvector NOT NULL GENERATED ALWAYS AS (to_tsvector('english', text)) STORED,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, end_user, id)
);
CREATE INDEX memories_by_word ON memories USING gin (tenant_id, end_user, words);
CREATE INDEX memories_by_trigram ON memories USING gin (tenant_id, end_user, text gin_trgm_ops);
CALL isolate_by_tenant('memories');

-- Under a tenant's policy Postgres uses no index for @@ or %>, which are not leakproof. So this function
-- runs as the owner, names the transaction's tenant itself, and gives ids only.
CREATE POLICY for_matching ON memories FOR SELECT TO CURRENT_USER USING (true);

-- The entries that have a word or, if none does, something like it. A rare word weighs more.
-- Stop words are not in the word index, so a phrase of nothing else is found by its exact spelling.
CREATE FUNCTION memories_matching(who text, kinds text[], word text) RETURNS TABLE (id uuid, weight float8)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = public, pg_temp SET enable_seqscan = off SET enable_indexscan = off SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
  tenant uuid := current_tenant();
  stems tsquery := plainto_tsquery('english', word);
BEGIN
  IF cardinality(show_trgm(word)) = 0 AND numnode(stems) = 0 THEN RETURN; END IF;
  RETURN QUERY
    SELECT m.id, (1 + ts_rank(m.words, stems, 1)) / ln(2.0 + count(*) OVER ())::float8 FROM memories m
    WHERE m.tenant_id = tenant AND m.end_user = who AND numnode(stems) > 0 AND m.words @@ stems AND m.kind = ANY (kinds);
  IF FOUND THEN RETURN; END IF;
  PERFORM set_config('pg_trgm.word_similarity_threshold', CASE numnode(stems) WHEN 0 THEN '1' ELSE '0.45' END, true);
  RETURN QUERY
    SELECT alike.id, word_similarity(word, alike.text) / ln(2.0 + count(*) OVER ())::float8 FROM (
      SELECT m.id, m.text FROM memories m
      WHERE m.tenant_id = tenant AND m.end_user = who AND m.text %> word AND m.kind = ANY (kinds) LIMIT 2000) alike;
END $$;
REVOKE ALL ON FUNCTION memories_matching FROM PUBLIC;
GRANT EXECUTE ON FUNCTION memories_matching TO skillyard_tenant;

-- A key is a name in lower case. The graph is read by equality and range alone, which are leakproof.
CREATE TABLE entities (
  tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
  end_user text NOT NULL,
  key text COLLATE "C" NOT NULL,
  name text NOT NULL,
  type text,
  properties text NOT NULL DEFAULT '{}',
  PRIMARY KEY (tenant_id, end_user, key)
);
CREATE INDEX entities_by_type ON entities (tenant_id, end_user, type, key);
CALL isolate_by_tenant('entities');

CREATE TABLE relations (
  tenant_id uuid NOT NULL,
  end_user text NOT NULL,
  source text COLLATE "C" NOT NULL,
  relation text NOT NULL,
  target text COLLATE "C" NOT NULL,
  PRIMARY KEY (tenant_id, end_user, source, relation, target),
  FOREIGN KEY (tenant_id, end_user, source) REFERENCES entities ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, end_user, target) REFERENCES entities ON DELETE CASCADE
);
CREATE INDEX relations_by_target ON relations (tenant_id, end_user, target);
CREATE INDEX relations_by_name ON relations (tenant_id, end_user, relation, source);
CALL isolate_by_tenant('relations');
