// Bundles src/ into dist/. Plain JavaScript, because it also runs in a clone where nothing is installed yet.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
process.chdir(root);

/**
 * For `npm install -g git+…`, npm prepares a temporary clone with a nested install that inherits --global.
 * That leaves a global link to the clone, which dangles once the clone is deleted; npm needs a folder there.
 */
function unlinkTemporaryClone() {
  const { npm_config_global: global, npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: nested } = process.env;
  if (global !== 'true' || !prefix || nested || !/[\\/]git-clone[^\\/]*[\\/]$/.test(root)) return;
  const link = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'sse-doctor');
  if (!lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() || realpathSync(link) !== realpathSync(root))
    return;
  rmSync(link);
  mkdirSync(link);
}

function bundledLicences(inputs) {
  const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  return [...packages].sort().flatMap((folder) => {
    const files = readdirSync(folder).filter((name) => /^licen[cs]e/i.test(name));
    return files.map(
      (name) => `${folder.split('node_modules/').at(-1)}\n\n${readFileSync(join(folder, name), 'utf8')}`,
    );
  });
}

if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --include=dev --ignore-scripts --dry-run=false', { stdio: ['ignore', 2, 2] });
}
unlinkTemporaryClone();

/** Libraries that get a file of their own, so that a run which does not need one does not even parse it. */
const KEPT_APART = [
  '@bomb.sh/tab/commander',
  'fast-xml-builder',
  'oauth4webapi',
  'open',
  'ora',
  'proper-lockfile',
  'smol-toml',
  // Only one of these two is used, and in the main bundle it would be stored again with the bytecode.
  'undici/lib/llhttp/llhttp-wasm.js',
  'undici/lib/llhttp/llhttp_simd-wasm.js',
  'write-file-atomic',
];
const nameOf = (library) => library.replace(/\.js$/, '').replace(/\W+/g, '-').replace(/^-/, '');

const keptApart = {
  name: 'kept-apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /./ }, ({ path }) => {
      const library = KEPT_APART.find((name) => name === path.replace(/^\.\.\/(?=llhttp)/, 'undici/lib/'));
      return library && { path: `./${nameOf(library)}.cjs`, external: true };
    }),
};

const STAND_INS = {
  'node:assert': `const real = () => require('node:assert');
    module.exports = new Proxy((value, message) => value || real()(value, message), { get: (_, name) => real()[name] });`,
  'node:http': 'module.exports = { maxHeaderSize: 16384, IncomingMessage: class {} };',
};

/** Modules that commander and undici load at once, and that no run of ours uses. Loading them took a quarter of the start-up. */
const withoutUnused = {
  name: 'without-unused',
  setup({ onResolve, onLoad }) {
    const filter = /client-h2\.js$|web\/fetch\/body\.js$|^node:(?:child_process|assert|http)$/;
    onResolve({ filter }, ({ path, importer }) =>
      /[\\/](?:undici|commander)[\\/]/.test(importer) ? { path, namespace: 'unused' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'unused' }, ({ path }) => ({
      contents: STAND_INS[path] ?? 'module.exports = {};',
    }));
  },
};

const { build } = await import('esbuild');
const common = {
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20.19',
  // CommonJS starts faster than ES modules do.
  format: 'cjs',
  supported: { 'dynamic-import': false },
  mainFields: ['module', 'main'],
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  metafile: true,
};
rmSync('dist', { recursive: true, force: true });
const builds = await Promise.all([
  build({ ...common, entryPoints: { main: 'src/cli/main.ts' }, plugins: [keptApart, withoutUnused] }),
  build({
    ...common,
    entryPoints: Object.fromEntries(KEPT_APART.map((library) => [nameOf(library), library])),
    plugins: [withoutUnused],
    define: { 'import.meta.url': 'moduleUrl' },
    banner: { js: 'const moduleUrl = require("node:url").pathToFileURL(__filename).href;' },
    footer: { js: 'module.exports = module.exports.default ?? module.exports;' },
  }),
]);
const BUNDLE_HASH = JSON.stringify(
  createHash('sha256').update(readFileSync('dist/main.cjs')).digest('hex').slice(0, 16),
);
await build({ ...common, entryPoints: ['src/cli/launch.ts'], define: { BUNDLE_HASH } });
writeFileSync(
  'dist/LICENSES.txt',
  bundledLicences(builds.flatMap(({ metafile }) => Object.keys(metafile.inputs))).join('\n\n----\n\n'),
);
