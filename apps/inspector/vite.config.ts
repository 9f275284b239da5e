import { defineConfig } from 'vite';

export default defineConfig({
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../../dist/inspector',
    emptyOutDir: true,
    assetsDir: '',
    // The first to know `light-dark()`. For older ones it is rewritten, and then ignores a chosen theme.
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    modulePreload: false,
    reportCompressedSize: false,
    // The page comes over loopback, so one file of this size loads at once.
    chunkSizeWarningLimit: 700,
    license: { fileName: 'third-party-licences.md' },
  },
});
