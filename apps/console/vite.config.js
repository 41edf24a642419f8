import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export default defineConfig({
  root: pathOf('.'),
  base: '/console/',
  logLevel: 'error',
  // The gateway replaces it for each request.
  html: { cspNonce: '__NONCE__' },
  // Only types come from #contracts, so a change there needs no new build.
  resolve: {
    alias: {
      '#client': pathOf('../../libs/client/src/index.ts'),
      '#clutter': pathOf('../../libs/clutter/src/index.ts'),
    },
  },
  build: {
    outDir: pathOf('../../dist/console'),
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
  },
});
