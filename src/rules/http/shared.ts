import { clip } from '../../records/text.ts';
import { requestHeader } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import { exchanges, responseHeaders } from '../evidence.ts';
import type { Evidence } from '../rule.ts';

export const originOf = (x: Exchange): string => clip(requestHeader(x, 'origin') ?? '', 200);

/** The exchange, with the headers that show who answered it. */
export const withHopHeaders = (x: Exchange): Evidence[] => [
  ...exchanges(x),
  ...responseHeaders(x, /^(?:server|via|cf-mitigated|cf-ray|x-cache|retry-after|x-amzn-(?:errortype|waf-action))$/i),
];

/** Only a plain path is put into a product's settings. */
export const ifPlain = (path: string | false): string | false => path !== false && /^[\w/.-]+$/.test(path) && path;

export const SIGN_IN_GATE = {
  why: "A sign-in gate for browsers guards this path. MCP clients cannot fill in a page, and have none of a browser's cookies.",
  fix: 'Exempt the MCP path from the gate, and let the server ask for a token: 401 with a WWW-Authenticate header. Or give the gate a token that it takes, with -H.',
};
