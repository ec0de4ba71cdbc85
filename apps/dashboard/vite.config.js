export default {
  // So that it also works under a proxy's prefix.
  base: './',
  build: {
    outDir: '../../dist/dashboard',
    emptyOutDir: true,
    // The gateway's Content-Security-Policy allows no `data:` URL.
    assetsInlineLimit: 0,
    license: { fileName: 'LICENSES.txt' },
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    // "use client" means nothing without a server that renders.
    rolldownOptions: { checks: { pluginTimings: false, moduleLevelDirective: false } },
  },
};
