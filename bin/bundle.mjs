// Writes dist/main.cjs, in the form that starts fastest.
import { rmSync } from 'node:fs';
import { keptApart, parsersAsFiles } from './lazy-libraries.mjs';
import { standIns } from './stand-ins.mjs';

const CHUNKS = 'dist/chunks';

/** Required, the file runs as any module does. As the script of launch.ts, its value is a function, which saves a copy to wrap it. */
const WRAPPER = {
  banner: {
    js: '((run) => (this === globalThis ? run : run(require, module, __filename)))(function (require, module, __filename) {',
  },
  footer: { js: '});' },
};

/**
 * esbuild wraps whatever import() reaches in a function, to run on first use, and one for each file slows the start.
 * So the files that always load together are first joined into chunks, and only those are wrapped.
 */
export async function buildBundle(build, options, libraries) {
  const mapped = { ...options, sourcesContent: false };
  await build({
    ...mapped,
    external: libraries,
    plugins: [parsersAsFiles, standIns],
    inject: ['bin/clock.mjs'],
    format: 'esm',
    splitting: true,
    supported: {},
    minify: false,
    sourcemap: 'linked',
    outdir: CHUNKS,
    outExtension: {},
    assetNames: '../[name]',
  });
  await build({
    ...mapped,
    ...WRAPPER,
    entryPoints: [`${CHUNKS}/main.js`],
    plugins: [keptApart(libraries)],
    sourcemap: 'external',
  });
  rmSync(CHUNKS, { recursive: true });
}
