import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Fault } from '../../fixtures/fault.ts';
import { pathOf } from '../../fixtures/server.ts';
import { addressOf } from '../net/address.ts';
import { clip } from '../records/text.ts';
import { visible } from '../render/escape.ts';
import { createMcpServer } from '../serve/server.ts';
import { faultNamed } from './demo.ts';
import { EXIT, interruption } from './exit.ts';
import { type ListenOptions, listen } from './listen.ts';
import { stderr } from './terminal.ts';

/** Neither a header nor the query is shown: they are the sender's, and may hold a secret. */
function logRequest({ method, url = '' }: IncomingMessage, response: ServerResponse): void {
  const request = `${new Date().toTimeString().slice(0, 8)}  ${method} ${visible(clip(url.replace(/\?.*/, ''), 100))}`;
  response.on('close', () => {
    const outcome = [
      response.headersSent && response.statusCode,
      !response.writableFinished && 'closed before its end',
    ];
    if (!stderr.outlet.isBehind) stderr.lines([`${request}  ${outcome.filter(Boolean).join(', ')}`]);
  });
}

function introduction(fault: Fault | undefined): string[] {
  if (fault)
    return [`This server is broken on purpose: ${fault.about}.`, `sse-doctor explain ${fault.rule} says more.`];
  return [
    'It serves every MCP transport, at any path. To measure a proxy in front of it:',
    '  sse-doctor survey <public URL>',
  ];
}

export async function serve(name: string | undefined, options: ListenOptions & { verbose?: boolean }): Promise<number> {
  const fault = name === undefined ? undefined : faultNamed(name);
  const server = createMcpServer(fault?.server);
  if (options.verbose || stderr.isTerminal) server.on('request', logRequest);
  const { signal } = interruption();
  const port = await listen(server, options);
  const path = fault ? (fault.server.advertisedPath ?? pathOf(fault.server)) : '/mcp';
  const place = options.unixSocket
    ? `http://localhost${path} through the socket ${visible(options.unixSocket)}`
    : `http://${addressOf(options.host, port)}${path}`;
  stderr.lines([`Listening on ${place}`, ...introduction(fault), 'Ctrl-C ends it.', '']);
  stderr.flush();
  if (!signal.aborted) await once(signal, 'abort');
  server.close().closeAllConnections();
  return EXIT.passed;
}
