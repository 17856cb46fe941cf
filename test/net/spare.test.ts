import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect } from 'vitest';
import { http, sse, stateless } from '../../fixtures/fault.ts';
import { test, until } from '../support/harness.ts';

const callEcho = (lab, url) => lab.report(['call', 'echo', '{"message":"hi"}', '--url', url]);

/** `admit` gets each connection, and a function that joins it to the server. */
async function front(lab, behaviour, admit) {
  const { port, pathname } = new URL((await lab.serve(behaviour)).url);
  const server = createServer((near) => {
    admit(
      near.on('error', () => {}),
      () => near.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(near),
    );
  }).listen(0, '127.0.0.1');
  lab.cleanups.push(() => server.close());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}${pathname}`;
}

describe.concurrent('the connection that is opened ahead of need', () => {
  test('is there before the first answer, and is the one that the POSTs use', async ({ lab }) => {
    const joins = [];
    const sockets = [];
    const url = await front(lab, sse(), (near, join) => {
      sockets.push(near);
      joins.push(join);
      // A reply may overtake its POST's response, and the next POST then opens a third connection.
      if (sockets.length >= 2) for (const each of joins.splice(0)) each();
    });
    expect((await callEcho(lab, url)).code).toBe(0);
    expect(sockets[1].bytesRead).toBeGreaterThan(0);
  });

  test('does not block a server that takes one connection at a time', async ({ lab }) => {
    let turn = Promise.resolve();
    const intercept = ({ response }) => void response.setHeader('Connection', 'close');
    const url = await front(lab, stateless({ intercept }), (near, join) => {
      const closed = new Promise((resolve) => near.on('close', resolve));
      turn = turn.then(join).then(() => closed);
    });
    expect(await callEcho(lab, url)).toMatchObject({ code: 0 });
  });

  test('is no fault if the server closes it unused', async ({ lab }) => {
    const sockets = [];
    const intercept = () => until(() => sockets[1]?.closed).then(() => false);
    const url = await front(lab, http({ intercept }), (near, join) =>
      sockets.push(near) === 2 ? near.resume().end() : join(),
    );
    expect(await callEcho(lab, url)).toMatchObject({ code: 0, findings: [] });
  });

  test('is not kept through a long call', async ({ lab }) => {
    const sockets = [];
    const intercept = ({ message }) =>
      message?.method === 'tools/call' && until(() => sockets[1].closed).then(() => false);
    const url = await front(lab, stateless({ intercept }), (near, join) => sockets.push(near) && join());
    expect((await callEcho(lab, url)).code).toBe(0);
  });
});
