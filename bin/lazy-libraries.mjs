// A library that is reached only through import() gets a file of its own, so that a plain run does not even read it.
import { createRequire } from 'node:module';

/** The folder of the package that a bundled file belongs to. Undefined for our own files. */
export const packageOf = (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0];

export const fileNameOf = (library) => library.replace(/\W+/g, '-').replace(/^-/, '');

function packagesLoadedAtStart(inputs, entry) {
  const files = new Set([entry]);
  for (const file of files) {
    for (const { path, kind, external } of inputs[file].imports) {
      if (!external && kind !== 'dynamic-import') files.add(path);
    }
  }
  return new Set([...files].map(packageOf));
}

/** The names under which our own files import such libraries. `inputs` is from the metafile of a whole bundle. */
export function lazyLibraries(inputs, entry) {
  const atStart = packagesLoadedAtStart(inputs, entry);
  const ownFiles = Object.keys(inputs).filter((file) => !packageOf(file));
  const names = ownFiles
    .flatMap((file) => inputs[file].imports)
    .filter(({ path }) => packageOf(path) && !atStart.has(packageOf(path)))
    .map(({ original }) => original);
  return [...new Set(names)];
}

/** Points each import of these libraries at the library's own file. */
export const keptApart = (libraries) => ({
  name: 'kept-apart',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /./ }, ({ path, namespace }) => {
      if (namespace === 'kept-apart') return { path, external: true };
      return libraries.includes(path) ? { path, namespace: 'kept-apart' } : undefined;
    });
    // Imported directly from a "type": "module" package, the whole file would be taken for the default export.
    onLoad({ filter: /./, namespace: 'kept-apart' }, ({ path }) => {
      const file = JSON.stringify(`./${fileNameOf(path)}.cjs`);
      return { contents: `export * from ${file}; export { default } from ${file};` };
    });
  },
});

/** undici has its HTTP parser as base64, in two builds, and loads one. As text in the bundle, both would slow every start. */
export const parsersAsFiles = {
  name: 'parsers-as-files',
  setup({ onResolve, onLoad }) {
    // No such file is on disk: it is the decoded module, which esbuild copies to dist.
    onResolve({ filter: /-wasm\.js\.wasm$/ }, ({ path }) => ({ path }));
    onLoad({ filter: /-wasm\.js\.wasm$/ }, ({ path }) => ({
      contents: createRequire(import.meta.url)(path.replace(/\.wasm$/, '')),
      loader: 'file',
    }));
    onLoad({ filter: /llhttp(?:_simd)?-wasm\.js$/ }, ({ path }) => ({
      contents: `const { basename, dirname, join } = require('node:path');
        const name = require(${JSON.stringify(`${path}.wasm`)});
        module.exports = require('node:fs').readFileSync(join(dirname(__filename), basename(name)));`,
    }));
  },
};
