import pg from 'pg';

const TIMEOUT_MS = 10_000;
const UNTRUSTED_CERTIFICATE = /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|^ERR_TLS_CERT_ALTNAME/;

function explainRefusal(error: unknown): never {
  const { code = '', message } = error as NodeJS.ErrnoException;
  if (!UNTRUSTED_CERTIFICATE.test(code)) throw error;
  throw new Error(
    `Postgres's certificate is not trusted (${message}). Unlike in psql, sslmode=require checks the certificate ` +
      "and its name. Add sslrootcert=FILE with your provider's CA to the URL, or use sslmode=no-verify to encrypt without checking.",
    { cause: error },
  );
}

/** A connection of its own, outside the pools, for the checks and migrations that come before them. */
export async function withClient<Result>(
  connectionString: string,
  use: (client: pg.Client) => Promise<Result>,
  options: Pick<pg.ClientConfig, 'query_timeout'> = { query_timeout: TIMEOUT_MS },
): Promise<Result> {
  const client = new pg.Client({ connectionString, connectionTimeoutMillis: TIMEOUT_MS, ...options });
  await client.connect().catch(explainRefusal);
  try {
    return await use(client);
  } finally {
    await client.end();
  }
}
