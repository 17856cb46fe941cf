// Bundles src/ into dist/. Plain JavaScript, because it also runs in a clone where nothing is installed yet.
import { execSync } from 'node:child_process';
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

// Only ES modules can be split, so that a command loads just its own code; only CommonJS starts fast. Hence two passes.
const esbuild = await import('esbuild');
const target = { platform: 'node', target: 'node20.19' };
const { outputFiles, metafile } = await esbuild.build({
  ...target,
  entryPoints: ['src/cli/main.ts'],
  bundle: true,
  splitting: true,
  format: 'esm',
  mainFields: ['module', 'main'],
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  define: { 'import.meta.url': 'moduleUrl' },
  metafile: true,
  write: false,
});
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
for (const { path, text } of outputFiles) {
  const preamble = text.includes('moduleUrl')
    ? 'const moduleUrl = require("node:url").pathToFileURL(__filename).href;'
    : '';
  const options = { ...target, format: 'cjs', minify: true, supported: { 'dynamic-import': false } };
  writeFileSync(path, (await esbuild.transform(preamble + text, options)).code);
}
writeFileSync('dist/LICENSES.txt', bundledLicences(Object.keys(metafile.inputs)).join('\n\n----\n\n'));
