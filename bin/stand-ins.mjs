// Stand-ins for modules that our libraries load at once, and that a run of ours does not need.
// Loading the real ones would slow every start.
import { createRequire } from 'node:module';

const leftOut = (name) => `
  function fail() {
    throw new Error(${JSON.stringify(`${name} is needed, but bin/stand-ins.mjs leaves it out of the build.`)});
  }
  module.exports = new Proxy(fail, { get: fail });`;

const LAZY_ASSERT = `
  const real = () => require('node:assert');
  module.exports = new Proxy((value, message) => value || real()(value, message), { get: (_, name) => real()[name] });`;

// undici reads these two names in every run. It compares a request's body with IncomingMessage, and ours is never one.
const LAZY_HTTP = `
  const real = () => require('node:http');
  const DEFAULT_MAX_HEADER_SIZE = 16384;
  const mayHaveOtherLimit = /header.size|config.file/.test([process.env.NODE_OPTIONS, ...process.execArgv].join(' '));
  const known = { IncomingMessage: class {} };
  if (!mayHaveOtherLimit) known.maxHeaderSize = DEFAULT_MAX_HEADER_SIZE;
  module.exports = new Proxy(known, { get: (_, name) => known[name] ?? real()[name] });`;

// env-paths asks for two folders as it loads. We use only the home folder, which Node takes from HOME where that is set.
const LAZY_OS = `
  const real = () => require('node:os');
  export default {
    homedir: () => (process.platform !== 'win32' && process.env.HOME) || real().homedir(),
    tmpdir: () => '',
    release: () => real().release(),
  };`;

/** The source of each stand-in, by the name that it is required under. */
export const STAND_INS = {
  'node:assert': LAZY_ASSERT,
  'node:http': LAZY_HTTP,
  'node:os': LAZY_OS,
  'node:process': 'export default process;',
  'node:tty': 'export default { isatty: (fd) => (fd === 1 ? process.stdout : process.stderr).isTTY === true };',
  // An index of common header names, which takes longer to build than it saves. undici lowercases what it lacks.
  './tree': 'exports.tree = { lookup: () => null };',
  // Of these tables, undici's client reads two. A getter, since this file is loaded before undici may be installed.
  get '../llhttp/constants.js'() {
    const { ERROR, TYPE } = createRequire(import.meta.url)('undici/lib/llhttp/constants.js');
    return `module.exports = ${JSON.stringify({ ERROR, TYPE })};`;
  },
  'node:child_process': leftOut('node:child_process'),
  './client-h2.js': leftOut("undici's HTTP/2 client"),
  '../web/fetch/body.js': leftOut("undici's fetch body"),
  './idn-hostname.js': `exports.idnHostname = () => { throw new Error('bin/stand-ins.mjs leaves out international host names.'); };`,
};

export const standIns = {
  name: 'stand-ins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /./ }, ({ path, importer, kind }) => {
      // Required, an ES module would give its namespace in place of its default export.
      if (kind === 'require-call' && /^\s*export default/m.test(STAND_INS[path])) return undefined;
      const isReplaced =
        Object.hasOwn(STAND_INS, path) &&
        /node_modules[\\/](?:undici|commander|chalk|env-paths|@cfworker)[\\/]/.test(importer);
      return isReplaced ? { path, namespace: 'stand-in' } : undefined;
    });
    onLoad({ filter: /./, namespace: 'stand-in' }, ({ path }) => ({ contents: STAND_INS[path] }));
  },
};
