import { serverMetadataUrls } from '../../protocol/oauth.ts';
import { type SlipKind, stopsSignIn, worstSlip } from '../../protocol/oauth-metadata.ts';
import { isAccessRefusal } from '../../protocol/status.ts';
import { clip } from '../../records/text.ts';
import { type Discovery, isDocument } from '../../trace/discovery.ts';
import { statusOf } from '../../trace/facts.ts';
import type { Trace } from '../../trace/trace.ts';
import { ON_WIRE } from '../basis.ts';
import { exchanges, line } from '../evidence.ts';
import type { Evidence, Hit, Rule } from '../rule.ts';
import { chainOf, ownResource, refusalLines, watchedChain } from './shared.ts';

type Variant = SlipKind | 'issuer' | 'guarded';

const SLIPS: Record<SlipKind, { why: string; fix: string }> = {
  pkce: {
    why: 'The specification tells clients to stop here. The official SDKs go on with PKCE, as sse-doctor does, and stricter clients refuse.',
    fix: 'Add to the metadata:\n  "code_challenge_methods_supported": ["S256"]',
  },
  members: {
    why: 'The standard for this document requires that. The official TypeScript SDK refuses the metadata without it, so its clients cannot sign in.',
    fix: 'Add what is missing, such as:\n  "response_types_supported": ["code"]',
  },
  'issuer-slash': {
    why: 'The two must be the same, letter for letter. Newer clients compare them and stop, and a token check may too.',
    fix: "Copy the issuer from the authorization server's metadata into authorization_servers.",
  },
  fallback: {
    why: "The official SDKs then use the authorization server metadata on the server's own origin, as sse-doctor does. Other clients stop.",
    fix: 'Serve the resource metadata, with "resource" and "authorization_servers", at the URL in resource_metadata.',
  },
  types: {
    why: 'The official TypeScript SDK checks the type of each member, and refuses the whole document for one that is wrong.',
    fix: 'Leave out a member that has no value, and give each list as a JSON array.',
  },
  'resource-slash': {
    why: 'The official TypeScript SDK takes that for another resource, and refuses to sign in.',
    fix: 'Take the slash off "resource", or give clients the URL with it.',
  },
  'earlier-url': {
    why: 'A later well-known URL has the metadata, but the official TypeScript SDK goes on to it only after a 4xx.',
    fix: 'Answer 404 for a /.well-known/ path that is not served, and keep catch-all routes away from it.',
  },
  endpoint: {
    why: 'Clients send codes and secrets there, from their own network. Behind a proxy, servers often give their inner address or scheme.',
    fix: 'Tell the authorization server its public https URL.',
  },
  cors: {
    why: 'A client in a browser fetches the metadata from its page, and cannot read it without CORS headers.',
    fix: 'Send this with the metadata, and from the registration and token endpoints:\n  Access-Control-Allow-Origin: *',
  },
  'first-server': {
    why: 'This is the first authorization server in the list, and the official SDKs try no other. sse-doctor went on with a later one.',
    fix: 'Put one that works first under authorization_servers.',
  },
};

const nameOf = (link: string): string =>
  `The ${link === 'resource-metadata' ? 'protected resource' : "authorization server's"} metadata`;

function brokenLink({ broken, issuer }: Discovery, lead: Evidence[], trace: Trace): Hit<Variant> | undefined {
  if (!broken || broken.link === 'resource') return undefined;
  const { link, says, at, fault } = broken;
  const hit = { ...ON_WIRE, title: `${nameOf(link)} ${says}`, evidence: [...lead, ...exchanges(at)] };
  if (at && isAccessRefusal(statusOf(at))) {
    const fix =
      'Clients fetch it before they have a token. Exempt /.well-known/ from authentication, in the server and in every gateway or firewall in front.';
    return { ...hit, variant: 'guarded', fix };
  }
  if (link === 'resource-metadata') {
    const json = `{"resource": "${ownResource(trace)}", "authorization_servers": ["<issuer>"]}`;
    return { ...hit, fix: `Serve this JSON, without authentication, at the URL in resource_metadata:\n  ${json}` };
  }
  if (issuer && at && (!isDocument(at) || fault === 'misplaced')) {
    const [expected] = serverMetadataUrls(new URL(issuer));
    const fix = `List the exact issuer under authorization_servers, with no more of a path than it has. For this one, the metadata belongs at:\n  ${clip(expected?.href ?? '', 300)}`;
    const why = "Without it, clients stop, or guess at /authorize, /token and /register on the issuer's origin.";
    return { ...hit, why, fix };
  }
  return {
    ...hit,
    variant: fault === 'other-issuer' ? 'issuer' : undefined,
    fix: 'List the exact issuer URL under authorization_servers. Its /.well-known/oauth-authorization-server must give that same issuer, both endpoints, and S256 in code_challenge_methods_supported.',
  };
}

function slipIn({ slips = [] }: Discovery, { signIns }: Trace): Hit<Variant> | undefined {
  const worst = worstSlip(slips);
  if (!worst) return undefined;
  const others = slips.filter((slip) => slip !== worst);
  // A check with client credentials is not about users' clients.
  const isGrave = stopsSignIn(worst) && signIns.latest.issue?.grant !== 'client_credentials';
  return {
    ...ON_WIRE,
    title: `${nameOf(worst.link)} ${worst.says}`,
    variant: worst.kind,
    severity: isGrave ? undefined : 'warning',
    explains: isGrave ? 'refusal' : undefined,
    // Where login stops at that endpoint, it says so itself.
    symptom: worst.kind === 'endpoint' ? 'refusal' : undefined,
    evidence: [
      ...exchanges(worst.at),
      ...others.map(({ at, link, says }) => line(at, `Also: ${nameOf(link)} ${says}`)),
    ],
    why: SLIPS[worst.kind].why,
    fix: [worst, ...others].map(({ kind }) => SLIPS[kind].fix).join('\n'),
  };
}

export const authMetadata: Rule<'auth/metadata', Variant> = {
  id: 'auth/metadata',
  severity: 'error',
  milestone: 'access',
  blames: 'server',
  summary: 'OAuth metadata is advertised, but dead or invalid',
  why: 'Clients find the sign-in page through a chain: the challenge, the resource metadata, then the authorization server metadata. One link is broken, and clients stop there.',
  fix: 'Serve each document of the chain without authentication, at the URL that the link before it gives.',
  errors: [
    'Resource server does not implement OAuth 2.0 Protected Resource Metadata',
    'Incompatible auth server',
    'Failed to discover OAuth metadata',
    'Invalid OAuth error response',
  ],
  failure: (x, trace) => brokenLink(chainOf(x, trace) ?? {}, refusalLines(x), trace),
  exchange(x, trace) {
    const chain = x.followUps.length > 0 || x.dismissed ? chainOf(x, trace) : undefined;
    return chain && ((x.dismissed && brokenLink(chain, refusalLines(x), trace)) || slipIn(chain, trace));
  },
  observation: (observation, trace) =>
    watchedChain(observation, trace, (chain) => brokenLink(chain, [], trace) ?? slipIn(chain, trace)),
};
