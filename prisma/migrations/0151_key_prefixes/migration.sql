-- The start of the key, by which its holder can find it in the list. Earlier keys have none.
ALTER TABLE api_keys ADD prefix text;
