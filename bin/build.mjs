// Bundles src/ into dist/. Plain JavaScript, because it also runs in a clone where nothing is installed yet.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildBundle } from './bundle.mjs';
import { billOfMaterials, licenceText, packageFoldersOf } from './bundled-packages.mjs';
import { fileNameOf, lazyLibraries } from './lazy-libraries.mjs';
import { standIns } from './stand-ins.mjs';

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

if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --include=dev --ignore-scripts --dry-run=false', { stdio: ['ignore', 2, 2] });
}
unlinkTemporaryClone();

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
const bundleKeptApart = {
  name: 'bundle-kept-apart',
  setup: ({ onResolve }) => onResolve({ filter: /^\.\/bundle\.ts$/ }, () => ({ path: './main.cjs', external: true })),
};
const BUNDLE = { main: 'src/bundle.ts' };
rmSync('dist', { recursive: true, force: true });
// A trial build tells which libraries there are, and how each is reached.
const { inputs } = (await build({ ...common, entryPoints: BUNDLE, plugins: [standIns], write: false })).metafile;
// A file of its own would hold the whole library, and of these we use a small part.
const MOSTLY_UNUSED = ['valibot', 'oauth4webapi'];
const libraries = lazyLibraries(inputs, 'src/cli/main.ts').filter((name) => !MOSTLY_UNUSED.includes(name));

await Promise.all([
  buildBundle(build, { ...common, entryPoints: BUNDLE }, libraries),
  build({ ...common, entryPoints: ['src/index.ts'], plugins: [bundleKeptApart], minify: false }),
  build({
    ...common,
    entryPoints: Object.fromEntries(libraries.map((library) => [fileNameOf(library), library])),
    plugins: [standIns],
    define: { 'import.meta.url': 'moduleUrl' },
    banner: { js: 'const moduleUrl = require("node:url").pathToFileURL(__filename).href;' },
  }),
]);
const BUNDLE_HASH = JSON.stringify(
  createHash('sha256').update(readFileSync('dist/main.cjs')).digest('hex').slice(0, 16),
);
await build({ ...common, entryPoints: ['src/cli/launch.ts'], define: { BUNDLE_HASH } });
(await import('./source-map.mjs')).shrinkSourceMap('dist/main.cjs.map');
const packages = packageFoldersOf(Object.keys(inputs));
writeFileSync('dist/LICENSES.txt', licenceText(packages));
writeFileSync('dist/sbom.cdx.json', JSON.stringify(billOfMaterials(packages)));
