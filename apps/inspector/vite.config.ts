import { defineConfig } from 'vite';

export default defineConfig({
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../../dist/inspector',
    emptyOutDir: true,
    assetsDir: '',
    modulePreload: false,
    reportCompressedSize: false,
    license: { fileName: 'third-party-licences.md' },
  },
});
