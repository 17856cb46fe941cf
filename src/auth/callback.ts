import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { reasonOf, UsageError } from '../config/input.ts';

export interface Callback {
  redirectUri: string;
  /** The query of the redirect, once the browser has come back. */
  parameters?: URLSearchParams;
  close(): void;
}

/** Waits on loopback for the browser. A request without our `state` is somebody else's, and changes nothing. */
export async function listenForCallback(port: number, state: string): Promise<Callback> {
  const server = createServer((request, response) => {
    const url = URL.parse(request.url ?? '', 'http://127.0.0.1');
    const isOurs = url?.pathname === '/callback' && url.searchParams.get('state') === state;
    response.writeHead(isOurs ? 200 : 400, {
      'Content-Type': 'text/plain; charset=utf-8',
      'Cache-Control': 'no-store',
      Connection: 'close',
    });
    response.end(
      isOurs
        ? 'sse-doctor has the answer. You can close this tab and go back to the terminal.\n'
        : 'This is not the sign-in that sse-doctor is waiting for: the state does not match.\n',
    );
    if (isOurs) callback.parameters ??= url.searchParams;
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error) => {
    throw new UsageError(`Cannot listen on port ${port} for the callback: ${reasonOf(error)}.`);
  });
  const callback: Callback = {
    redirectUri: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    close: () => server.close(),
  };
  return callback;
}
