import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

const pathTo = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export default defineConfig({
  root: pathTo('.'),
  base: '/console/',
  logLevel: 'error',
  // The gateway replaces it for each request.
  html: { cspNonce: '__NONCE__' },
  resolve: { alias: [{ find: /^#(shared\/.+)$/, replacement: pathTo('../../libs/$1/src/index.ts') }] },
  build: {
    outDir: pathTo('../../dist/console'),
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // Without this, one helper from a lib would bring all of that lib's schemas into the bundle.
    rolldownOptions: { treeshake: { moduleSideEffects: (id) => !id.startsWith(pathTo('../../libs/')) } },
  },
});
