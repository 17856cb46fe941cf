const withCrlf = (text) => text.replace(/\r?\n/g, '\r\n');

/** The ways in which editors and shells save a text. */
export const SAVED_AS = {
  clean: (text) => Buffer.from(text),
  'UTF-8 with a BOM and CRLF': (text) => Buffer.from(`\ufeff${withCrlf(text)}`),
  "PowerShell's UTF-16": (text) => Buffer.from(`\ufeff${withCrlf(text)}`, 'utf16le'),
  'UTF-16, big-endian': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};
