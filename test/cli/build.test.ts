import { readFileSync } from 'node:fs';
import { maxHeaderSize } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { build } from 'esbuild';
import { expect } from 'vitest';
import { fileNameOf, keptApart, lazyLibraries } from '../../bin/lazy-libraries.mjs';
import { STAND_INS } from '../../bin/stand-ins.mjs';
import { ROOT, test } from '../support/harness.ts';
import { sseHandler } from '../support/sdk.ts';

function load(name) {
  const module = {};
  runInNewContext(STAND_INS[name], { module, process, require: createRequire(import.meta.url) });
  return module.exports;
}

test.for(['node:child_process', './client-h2.js', '../web/fetch/body.js'])(
  'any use of %s says why it fails',
  (name) => {
    const standIn = load(name);
    expect(() => standIn.anything).toThrow('leaves it out of the build');
    expect(() => standIn()).toThrow('leaves it out of the build');
  },
);

test('the stand-in for node:http answers as Node does', () => {
  const http = load('node:http');
  expect([http.maxHeaderSize, http.STATUS_CODES[404]]).toEqual([maxHeaderSize, 'Not Found']);
});

test.for([{}, { HOME: '' }, { HOME: '/elsewhere' }])(
  'the stand-in for node:os finds the home that Node does: %o',
  async (env, { lab }) => {
    lab.write(
      'home.mjs',
      `import { createRequire } from 'node:module';
    const require = createRequire(import.meta.url);
    ${STAND_INS['node:os'].replace('export default', 'const standIn =')}
    console.log(standIn.homedir() === require('node:os').homedir());`,
    );
    const run = lab.spawn(process.execPath, ['home.mjs'], { env: { HOME: undefined, ...env } });
    expect((await run).all).toBe('true\n');
  },
);

// launch.ts reads it as Latin-1.
test('the bundle is ASCII', () => {
  expect(/.{0,30}[^\0-\x7f]/.exec(readFileSync(join(ROOT, 'dist', 'main.cjs'), 'utf8'))?.[0]).toBeUndefined();
});

test('--max-http-header-size counts', async ({ lab }) => {
  const handler = sseHandler();
  const origin = await lab.listen((request, response) => {
    response.setHeader('X-Padding', 'x'.repeat(20_000));
    return handler(request, response);
  });
  const codeWith = async (env) => (await lab.run(['connect', `${origin}/sse`], { env })).code;
  expect([await codeWith({}), await codeWith({ NODE_OPTIONS: '--max-http-header-size=65536' })]).toEqual([1, 0]);
});

test('a library behind import() gets its own file, and keeps all its exports', async ({ lab }) => {
  lab.write('package.json', { type: 'module' });
  for (const name of ['eager', 'modern', 'classic']) lab.write(`node_modules/${name}/package.json`, { name });
  lab.write('node_modules/eager/index.js', 'exports.a = "a";');
  lab.write('node_modules/modern/index.js', 'export default "b"; export const c = "c";');
  lab.write('node_modules/classic/index.js', 'module.exports = () => "d"; module.exports.e = "e";');
  lab.write('later.js', 'import d, { e } from "classic"; export const rest = d() + e;');
  lab.write(
    'main.js',
    `import { a } from 'eager';
    Promise.all([import('modern'), import('./later.js'), import('eager')])
      .then(([modern, later]) => console.log(a + modern.default + modern.c + later.rest));`,
  );
  const common = {
    absWorkingDir: lab.home,
    bundle: true,
    platform: 'node',
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
  };
  const { metafile } = await build({ ...common, entryPoints: ['main.js'], write: false, metafile: true });
  const libraries = lazyLibraries(metafile.inputs, 'main.js');
  expect(libraries.toSorted()).toEqual(['classic', 'modern']);
  await build({ ...common, entryPoints: ['main.js'], plugins: [keptApart(libraries)] });
  await build({ ...common, entryPoints: Object.fromEntries(libraries.map((name) => [fileNameOf(name), name])) });
  expect(lab.read('dist/main.cjs')).not.toMatch(/node_modules\/(?:modern|classic)/);
  expect((await lab.spawn(process.execPath, [join('dist', 'main.cjs')])).all).toBe('abcde\n');
});
