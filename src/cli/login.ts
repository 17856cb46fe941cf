import { isOnThisMachine } from '../auth/authorize.ts';
import { loginGoal } from '../auth/login.ts';
import { forgetSignIn, isSignedIn } from '../auth/store.ts';
import { UsageError } from '../config/input.ts';
import { withHeaders } from '../records/headers.ts';
import { EXIT } from './exit.ts';
import { runLive } from './live.ts';
import type { Options } from './options.ts';
import { printJson } from './presenter.ts';
import { resolveTarget } from './target.ts';
import { spin, stderr, stdout } from './terminal.ts';

interface Flags extends Options {
  browser: boolean;
  clientId?: string;
  clientMetadataUrl?: string;
  scope?: string;
  port: number;
  redirectUri?: string;
  resource: boolean;
}

function checkRedirectUri({ redirectUri, port }: Flags): void {
  if (redirectUri === undefined) return;
  if (!isOnThisMachine(redirectUri) || !URL.parse(redirectUri)?.port)
    throw new UsageError(
      '--redirect-uri needs localhost or 127.0.0.1 and a port, like http://localhost:8976/callback.',
    );
  if (port) throw new UsageError('--redirect-uri has the port in it. Leave out --port.');
}

export async function login(url: string | undefined, options: Flags): Promise<number> {
  checkRedirectUri(options);
  const target = await resolveTarget(url, options);
  // The server shows its challenge only to a request without a token.
  target.headers = withHeaders(target.headers, [['Authorization', undefined]]);
  async function visitPage(page: URL): Promise<void> {
    stderr.lines([
      '',
      options.browser
        ? 'Opening this address in your browser, to sign in:'
        : 'Open this address in a browser, to sign in:',
      page.href,
      '',
    ]);
    spin('Waiting for the browser');
    // The address is on screen, so a machine without a browser loses nothing.
    if (options.browser)
      await (await import('open')).default(page.href).then(
        (child) => child.on('error', () => {}),
        () => {},
      );
  }
  return runLive(target, options, {
    command: 'login',
    goal: loginGoal({ ...options, isTyped: target.isTyped === true, visitPage }),
  });
}

export async function logout(given: string | undefined, options: Options): Promise<number> {
  const { url } = await resolveTarget(given, options);
  const wasSignedIn = isSignedIn(url);
  forgetSignIn(url);
  if (options.json) printJson({ schemaVersion: 1, ok: true, wasSignedIn });
  else
    stdout.lines([
      wasSignedIn ? `Signed out of the server at ${url.host}.` : `There is no sign-in for that URL at ${url.host}.`,
    ]);
  return EXIT.passed;
}
