import type { Endpoint } from '../protocol/endpoint.ts';
import type { Message, RpcError } from '../protocol/jsonrpc.ts';
import type { Block, SseReader } from '../protocol/sse.ts';
import type { DialRecord, SocketRecord } from '../records/network.ts';
import type {
  EndRecord,
  Intent,
  Limits,
  LogRecord,
  RepairRecord,
  RequestRecord,
  ResponseRecord,
  Timed,
  TimeoutRecord,
  Transport,
} from '../records/records.ts';

/** `stream` opens HTTP+SSE; `listen` is Streamable HTTP's GET; `message` posts JSON-RPC; `other` is not MCP. */
export type Role = 'stream' | 'listen' | 'message' | 'other';

/**
 * Why a product answered in the server's place. `unreachable`: the connection to the server failed or broke.
 * `unhealthy`: it has taken every server out of service. `tunnel`: the connector on the server's side is not there.
 */
export type Meaning =
  | 'no-route'
  | 'unreachable'
  | 'unhealthy'
  | 'tunnel'
  | 'timeout'
  | 'too-large'
  | 'busy'
  | 'denied'
  | 'sign-in'
  | 'host'
  | 'moved'
  | 'exception';

/** The product that made a response itself, and did not pass on the MCP server's. */
export interface Author {
  name: string;
  label: string;
  /** It is a proxy or a CDN, and not the server's own runtime or framework. */
  isInFront: boolean;
  means: Meaning;
  /** What else gives the very same answer, if anything does. */
  lookalike?: string;
}

/** One HTTP request, and all that came of it. */
export interface Exchange {
  readonly n: number;
  readonly request: Timed<RequestRecord>;
  readonly url: URL;
  readonly intent: Intent;
  role: Role;
  readonly conversation: Conversation;
  readonly sent?: Message;
  /** Where the body is a JSON-RPC batch: one exchange for each of its messages, this one among them. */
  batch?: Exchange[];
  /** The session ID that the request carried. */
  readonly carried?: SessionId;
  /** The state of the conversation when the request was sent. */
  readonly before: {
    accepted: number;
    refused: number;
    isInitialized: boolean;
    hasServed: boolean;
    idPending: boolean;
  };
  /** Experiments on this exchange, and the steps and probes that it led to. */
  readonly followUps: Exchange[];
  readonly dials: DialRecord[];
  readonly repairs: RepairRecord[];
  /** The exchange that this one follows up. */
  parent?: Exchange;
  socket?: Timed<SocketRecord>;
  response?: Timed<ResponseRecord>;
  end?: Timed<EndRecord>;
  timeout?: Timed<TimeoutRecord>;
  redirectedTo?: Exchange;
  redirectedFrom?: Exchange;
  dismissed?: boolean;
  /** Set by `diagnose/products.ts`, which knows the products' own answers. */
  author?: Author;
  /** What the body turned out to be, whatever its content type says. */
  format?: 'stream' | 'document';
  /** The start of the body. */
  excerpt: string;
  /** When the last byte came. */
  activeAt: number;
  /** The longest wait, since the request, that a byte has ended. */
  longestSilence?: number;
  /** The body, where it is an event stream. */
  sse?: Stream;
  /** The body as JSON, where it is no JSON-RPC reply. */
  document?: unknown;
  reply?: Frame;
  /** From the reply, or from the body of an HTTP error. */
  error?: RpcError;
  /** What may be the reply, but is taken for it only once no better one has come. */
  candidate?: Frame;
  /** Something came in answer, and could not be read. */
  garbled?: boolean;
  /** When the last progress notification came, when the first did, and how many there were. */
  progressAt?: number;
  progress?: { firstAt: number; count: number };
  /** The client cancelled it while it could still succeed. */
  cancelled?: boolean;
  exceeded?: keyof Limits | 'values';
}

export interface Stream {
  readonly reader: SseReader;
  events: number;
  keepAlives: number;
  endpoint?: Endpoint & { t: number; raw: string };
  /** The first message that came while there was no endpoint. */
  greeting?: Block;
  /** The first line that ends in a backslash and an n, where a line break was meant. */
  escapedLine?: string;
  hasByteOrderMark: boolean;
}

export interface SessionId {
  id: string;
  place: 'query' | 'path' | 'header' | 'message';
  name?: string;
}

/** A client's dealings with a server, from the opening request to the close. */
export interface Conversation {
  transport: Transport;
  stream?: Exchange;
  /** The `initialize` or `server/discover` that was answered. */
  opening?: Exchange;
  initialized?: Exchange;
  /** Streamable HTTP's optional stream, as last opened. */
  listen?: Exchange;
  revision?: string;
  /** As announced where the specification says. */
  session?: SessionId & { n: number };
  /** As announced in a message or a header of the server's own. */
  privateSession?: SessionId & { n: number };
  /** How many requests the server has taken, or turned away, for this session. */
  accepted: number;
  refused: number;
  /** The first request that was told that the session is unknown. */
  lost?: Exchange;
  posts: number;
  /** Whether a request that needs the handshake has had a result. */
  hasServed?: boolean;
  /** Whether a ping has had a reply, and the code of that reply's error, if the server has no ping. */
  answersPings?: boolean;
  pingError?: number;
  readonly pending: Map<string, Exchange>;
  /** The length of the latest replies, by id. */
  readonly answered: Map<string, number>;
  listing?: Listing;
  /** Whether a reply has come back under an id that only we could have chosen. */
  echoesIds: boolean;
  /** Faults that are established, so that the next reply with one needs no waiting. */
  readonly habits: Set<'wrong-id' | 'in-post'>;
}

/** The pages of `tools/list` so far. */
export interface Listing {
  cursors: Set<string>;
  /** Roughly the memory that they take. */
  bytes: number;
}

/** One JSON-RPC message from the server, or something in the place of one. */
export interface Frame {
  readonly t: number;
  readonly via: Exchange;
  readonly text: string;
  readonly block?: Block;
  readonly message?: Message;
  flaw?: 'invalid-json' | 'not-rpc' | 'framing' | 'run-together' | 'event-name' | 'in-post' | 'array';
  answers?: Exchange;
  /** How a reply's id compares with the request's. `foreign` replies belong to another client. */
  match?: 'exact' | 'type' | 'value' | 'duplicate' | 'foreign';
  /** For a page of tools: why no page after it should be asked for, although it has a cursor. */
  endless?: 'same-cursor' | 'page-count' | 'size';
  /** Came on a stream that had no endpoint yet. */
  isGreeting?: boolean;
}

export interface TraceListener {
  record?(record: LogRecord, exchange: Exchange | undefined): void;
  frame?(frame: Frame): void;
  /** A block that holds no message: the endpoint, a priming event, an event of another name. */
  event?(block: Block, via: Exchange, t: number): void;
  keepAlive?(comment: string, via: Exchange, t: number): void;
  /** Nothing more is to be learned of this exchange, for now. */
  settled?(exchange: Exchange): void;
  /** The run is over, and every exchange has settled. */
  finished?(): void;
}
