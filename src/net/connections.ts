import type { Socket } from 'node:net';
import type { PeerCertificate, TLSSocket } from 'node:tls';
import { getProxyForUrl } from 'proxy-from-env';
import type { buildConnector as Connect, Dispatcher } from 'undici';
import buildConnector from 'undici/lib/core/connect.js';
import Client from 'undici/lib/dispatcher/client.js';
import { isLoopback } from '../protocol/endpoint.ts';
import type { Certificate, SocketRecord } from '../wire/records.ts';

export interface TlsOptions {
  ca?: string[];
  insecure?: boolean;
}

export type SocketFacts = Omit<SocketRecord, 'type' | 'n'>;

/** One socket's worth of HTTP: it carries a single request at a time, so that no POST queues behind a stream. */
export interface Connection {
  readonly origin: string;
  readonly dispatcher: Dispatcher | Promise<Dispatcher>;
  readonly proxy?: string;
  onSocket?: (facts: SocketFacts) => void;
  socket?: Socket;
}

// Every wait has a deadline of ours; undici's timers are too coarse.
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };
const MOST_IDLE = 64;

export const addressOf = (host: string | undefined, port: number | undefined): string =>
  host?.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;

export function certificateOf(socket: TLSSocket): Certificate | undefined {
  const { issuer, subject, subjectaltname, valid_from, valid_to }: Partial<PeerCertificate> =
    socket.getPeerCertificate();
  if (!valid_from || !valid_to) return undefined;
  const names = subjectaltname ?? `CN=${subject?.CN}`;
  return { issuer: String(issuer?.CN ?? issuer?.O ?? 'unnamed'), names, from: valid_from, to: valid_to };
}

/** The forward proxy that the environment names for a URL. Loopback goes direct. */
const forwardProxyFor = (url: URL): string | undefined =>
  isLoopback(url.hostname) ? undefined : getProxyForUrl(url.origin) || undefined;

export class Connections {
  readonly #all = new Set<Connection>();
  readonly #idle: Connection[] = [];
  readonly #tls: { ca?: string[]; rejectUnauthorized: boolean };
  readonly #connect: Connect.connector;

  constructor({ ca, insecure }: TlsOptions) {
    this.#tls = { ca, rejectUnauthorized: !insecure };
    // A resumed TLS session shows no certificate.
    this.#connect = buildConnector({ ...this.#tls, timeout: 0, maxCachedSessions: 0 });
  }

  take(url: URL, fresh = false): Connection {
    const index = fresh ? -1 : this.#idle.findLastIndex(({ origin }) => origin === url.origin);
    return (index >= 0 && this.#idle.splice(index, 1)[0]) || this.#open(url);
  }

  release(connection: Connection): void {
    if (this.#idle.length < MOST_IDLE) this.#idle.push(connection);
    else this.destroy(connection);
  }

  destroy(connection: Connection): void {
    this.#all.delete(connection);
    // undici leaves a socket open while it is still connecting.
    connection.socket?.destroy();
    Promise.resolve(connection.dispatcher)
      .then((dispatcher) => dispatcher.destroy())
      .catch(() => {});
  }

  destroyAll(): void {
    this.#idle.length = 0;
    for (const connection of this.#all) this.destroy(connection);
  }

  #open(url: URL): Connection {
    const { origin } = url;
    const proxy = forwardProxyFor(url);
    const connect: Connect.connector = (options, done) => this.#timedConnect(connection, options, done);
    const dispatcher = proxy ? this.#throughProxy(proxy) : new Client(origin, { ...NO_TIMEOUTS, connect });
    const connection: Connection = { origin, dispatcher, proxy };
    this.#all.add(connection);
    return connection;
  }

  async #throughProxy(uri: string): Promise<Dispatcher> {
    const { default: ProxyAgent } = await import('undici/lib/dispatcher/proxy-agent.js');
    // ProxyAgent tunnels with this method, which undici's index would have added.
    const { default: connect } = await import('undici/lib/api/api-connect.js');
    Object.assign(Object.getPrototypeOf(Client.prototype), { connect });
    return new ProxyAgent({ ...NO_TIMEOUTS, uri, proxyTunnel: false, requestTls: this.#tls, proxyTls: this.#tls });
  }

  #timedConnect(connection: Connection, options: Connect.Options, done: Connect.Callback): void {
    const began = performance.now();
    const refusedFirst: string[] = [];
    let [resolved, connected]: (number | undefined)[] = [];
    const socket = this.#connect(options, (...outcome) => {
      if (outcome[1]) {
        const now = performance.now();
        const secure = options.protocol === 'https:' ? (socket as TLSSocket) : undefined;
        connection.onSocket?.({
          address: addressOf(socket.remoteAddress, socket.remotePort),
          refusedFirst,
          dns: resolved && resolved - began,
          connect: (connected ?? now) - (resolved ?? began),
          tls: secure && now - (connected ?? began),
          tlsVersion: secure?.getProtocol() ?? undefined,
          certificate: secure && certificateOf(secure),
        });
      }
      done(...outcome);
    }) as unknown as Socket;
    connection.socket = socket;
    socket.once('lookup', () => {
      resolved = performance.now();
    });
    socket.once('connect', () => {
      connected = performance.now();
    });
    socket.on('connectionAttemptFailed', (ip, port, _family, error?: NodeJS.ErrnoException) => {
      if (error?.code === 'ECONNREFUSED') refusedFirst.push(addressOf(ip, port));
    });
  }
}
