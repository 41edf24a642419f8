import { KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { TenantLimiter, yieldToOtherTenants } from '#platform/process';
import { DAY_MS } from '#shared/contracts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const NAME = 'CN=Skillyard sandbox gate';

interface Issuer {
  pem: string;
  issue(host: string): Promise<SecureContext>;
}

async function createIssuer(): Promise<Issuer> {
  const x509 = await import('@peculiar/x509');
  const newKeys = (): Promise<webcrypto.CryptoKeyPair> =>
    webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const [keys, hostKeys] = await Promise.all([newKeys(), newKeys()]);
  const common = {
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 3650 * DAY_MS),
  };
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    name: NAME,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  const key = KeyObject.from(hostKeys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return {
    pem: root.toString('pem'),
    async issue(host) {
      const certificate = await x509.X509CertificateGenerator.create({
        ...common,
        subject: 'O=Skillyard',
        issuer: NAME,
        publicKey: hostKeys.publicKey,
        signingKey: keys.privateKey,
        extensions: [
          new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? 'ip' : 'dns', value: host }]),
          new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
          await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
        ],
      });
      return createSecureContext({ key, cert: certificate.toString('pem') });
    },
  };
}

/** The certificate authority that this worker's sandboxes trust, and nothing else does. It is never stored. */
@Injectable()
export class CertificateAuthority {
  private created?: Promise<Issuer>;
  private readonly contexts = new LRUCache<string, Promise<SecureContext>>({
    max: 500,
    memoMethod: async (host) => (await this.issuer).issue(host),
  });

  private readonly issuing = new TenantLimiter({
    what: 'TLS connections to new hosts',
    perTenant: 1,
    maxWaiting: 1000,
  });

  async pem(): Promise<string> {
    return (await this.issuer).pem;
  }

  /** A new certificate takes milliseconds of the event loop, so a tenant gets one at a time. */
  contextFor(tenantId: string, host: string): Promise<SecureContext> {
    return (
      this.contexts.get(host) ??
      this.issuing.run(tenantId, async () => {
        await yieldToOtherTenants(tenantId);
        return this.contexts.memo(host);
      })
    );
  }

  private get issuer(): Promise<Issuer> {
    return (this.created ??= createIssuer());
  }
}
