import { execFileSync } from 'node:child_process';

/** A self-signed certificate for 127.0.0.1. */
export function makeCertificate() {
  const subject = '-subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 ${subject} -keyout - -out -`;
  const [key, cert] = execFileSync('openssl', args.split(' '), { encoding: 'utf8', stdio: 'pipe' }).split(
    /(?=-----BEGIN CERT)/,
  );
  return { key: key!, cert: cert! };
}
