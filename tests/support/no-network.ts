// Preloaded with --import, so that a product which is fed random addresses resolves and dials none of them.
import { isMainThread } from 'node:worker_threads';

if (isMainThread) {
  const { Network } = await import('#platform/egress');
  const refuse = () => Promise.reject(new Error('This test has no network.'));
  Object.assign(Network.prototype, { resolve: refuse, dial: refuse });
}
