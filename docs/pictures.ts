// Takes the README's pictures, with the Chromium on PATH: npx tsx docs/pictures.ts
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { escape as escapeHtml } from 'html-escaper';
import { chromium } from 'playwright-core';

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));
const STYLES: Record<string, string> = {
  1: 'font-weight:bold',
  2: 'opacity:.6',
  31: 'color:#ff7b72',
  32: 'color:#3fb950',
  33: 'color:#d29922',
  36: 'color:#58a6ff',
};

const scratch = mkdtempSync(join(tmpdir(), 'sse-doctor-'));
const demo = (...args: string[]): string =>
  execFileSync(process.execPath, [here('../bin/sse-doctor.cjs'), 'demo', ...args], {
    encoding: 'utf8',
    env: { FORCE_COLOR: '1' },
  });
const [plain = '', ...styled] = escapeHtml(`$ sse-doctor demo\n${demo()}`).split('\x1b[');
const spans = styled.map((part) =>
  part.replace(/^(\d+)m/, (_, code) => (STYLES[code] ? `<span style="${STYLES[code]}">` : '</span>')),
);
demo('lost-prefix', '--html', join(scratch, 'report.html'));

const browser = await chromium.launch({
  executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
});
const page = await browser.newPage({ viewport: { width: 1100, height: 1000 } });
await page.setContent(
  `<pre style="width:max-content;margin:0;padding:20px;background:#0d1117;color:#e6edf3;font:15px/1.3 monospace">${plain}${spans.join('')}</pre>`,
);
await page.locator('pre').screenshot({ path: here('terminal.png') });
await page.goto(pathToFileURL(join(scratch, 'report.html')).href);
await page.screenshot({ path: here('report.png') });
await browser.close();
rmSync(scratch, { recursive: true });
