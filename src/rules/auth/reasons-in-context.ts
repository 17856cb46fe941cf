// What to say of a refused step where that depends on the steps before it.
import { scopesIn } from '../../protocol/oauth.ts';
import type { SignInStep } from '../../records/sign-in.ts';
import { quote } from '../../records/text.ts';
import type { Trace } from '../../trace/trace.ts';
import { type Causes, cause } from '../basis.ts';
import type { Party } from '../rule.ts';

export interface Words {
  /** Completes "… is refused over". */
  about?: string;
  why: string;
  fix: string;
  /** Where the reason leaves the cause open. */
  causes?: Causes;
  blames?: Party;
}

export type Writer = (step: SignInStep, trace: Trace) => Words;

export const READ_ITS_LOG = "Read the authorization server's log at the time of this request.";
export const IS_IT_THERE = "See whether the request is in the authorization server's own log.";
const FORGETS = cause(
  'The authorization server has lost it: it keeps its state in memory, and restarted or has several replicas.',
  'Sign in with one replica running.',
);
const SHARE_STATE = 'With several replicas, keep clients, codes and tokens in a shared store.';

export const byHand = (isWatched: boolean | undefined): string =>
  isWatched
    ? "Register a client by hand, with this client's redirect URI, and put its ID in the client's settings."
    : 'Register a client by hand, with the redirect URI http://127.0.0.1:<port>/callback, and run:\n  sse-doctor login --client-id <id> --port <port>';

export const scope: Writer = (step, { signIns }) => {
  const { registered, scope: registeredWith } = signIns.latest.registration ?? {};
  const about = step.scope ? `the scope ${quote(step.scope, 100)}` : 'the missing scope';
  const granted = scopesIn(registered?.scope);
  const beyond = scopesIn(step.scope).filter((each) => !granted.includes(each));
  const isRegistered = step.scope && scopesIn(step.scope).every((each) => scopesIn(registeredWith).includes(each));
  if (step.name !== 'registration' && registered && isRegistered && (beyond.length === 0 || granted.length === 0)) {
    return {
      about,
      why: 'The client has just registered with this very scope, and the authorization server took that.',
      fix: 'Have the authorization server store the scope of a registration, and give it back when it looks the client up. Check too that it knows the scope.',
      causes: [
        cause("The client's scope was not stored with its registration.", 'Look at the stored client.'),
        cause('Registration takes any scope, and this one does not exist or is not allowed.', READ_ITS_LOG),
      ],
    };
  }
  if (step.name !== 'registration' && registered && beyond.length > 0 && (granted.length > 0 || !registeredWith)) {
    const has = granted.length > 0 ? `only ${quote(granted.join(' '), 100)}` : 'no scope';
    return {
      about,
      why: `The client registered with ${registeredWith ? quote(registeredWith, 100) : 'no scope'} and was given ${has}. It now asks for ${quote(beyond.join(' '), 100)}, and the authorization server holds it to its registration.`,
      fix: "Give new clients all of the server's scopes by default, or have the client register with the scopes that it will ask for.",
    };
  }
  return {
    about,
    why: step.scope
      ? 'Clients ask for the scopes in the 401, or else for all in scopes_supported. The authorization server does not know one of them, or does not allow it for this client.'
      : 'Clients ask for no scope where the server names none, and the authorization server needs one.',
    fix: 'Make scopes_supported in the resource metadata, and the scope in the 401, name exactly the scopes that clients may have.',
  };
};

export const resource: Writer = (step, { signIns, run }) => {
  if (!step.resource) {
    return {
      about: 'the missing resource',
      why: 'The authorization server needs the resource parameter, and the request has none.',
      fix: `Send resource=${run.target} with the authorization and with every token request, or give the authorization server a default.`,
      blames: step.isWatched ? 'client' : 'configuration',
    };
  }
  const about = `the resource ${quote(step.resource, 100)}`;
  const expected = [signIns.latest.authorization?.resource, signIns.discovery?.resource];
  const other = expected.find((each) => each && each !== step.resource);
  const isSlashAdded = step.resource.endsWith('/') && URL.parse(step.resource)?.pathname === '/';
  const slash = isSlashAdded ? ' Allow it with and without the slash at its end, which some clients add.' : '';
  return {
    about,
    why: `MCP clients must send the server's URL as the resource parameter, and the authorization server does not take this one.${other ? ` Earlier in the sign-in it was ${quote(other, 100)}.` : ''}`,
    fix: `Register that exact URL as a resource (an API, or audience) at the authorization server.${slash}`,
  };
};

export const redirectUri: Writer = ({ name, redirectUris = [] }, { signIns }) => {
  const about = `the redirect URI ${quote(redirectUris.join(' '), 150)}`;
  const earlier = name === 'token' ? signIns.latest.authorization?.redirectUris : undefined;
  if (earlier && earlier.join() !== redirectUris.join()) {
    const why = `The token request must repeat the redirect URI of the authorization, which was ${quote(earlier.join(' '), 150)}.`;
    return { about, why, fix: 'Have the client send the same redirect_uri in both.', blames: 'client' };
  }
  const listed = name === 'registration' ? undefined : signIns.latest.registration?.registered?.redirectUris;
  const isUnlisted = listed && !listed.includes(redirectUris[0] ?? '');
  return {
    about,
    why: `The authorization server sends a code only to a redirect URI that it allows for the client.${isUnlisted ? ` This client is registered with ${quote(listed.join(' '), 150)}.` : ''}`,
    fix: 'Allow it at the authorization server, letter for letter. For clients on a desktop, allow both localhost and 127.0.0.1, on any port, and their own URI schemes.',
  };
};

export const client: Writer = ({ name, isWatched, cure, members = [] }, { signIns }) => {
  const about = "the client's ID or secret";
  if (name === 'registration') {
    return {
      about: 'the way that the client authenticates',
      why: 'Most MCP clients have no secret, and register with "token_endpoint_auth_method": "none".',
      fix: 'Allow public clients at the authorization server, or register one by hand and give it its secret.',
    };
  }
  if (cure) {
    const [refused, accepted] = members.includes('client_secret') ? ['post', 'basic'] : ['basic', 'post'];
    return {
      about: 'the way that the client authenticates',
      why: `The ID and the secret are right, but the token endpoint does not take them by client_secret_${refused}. Clients pick a method from the registration or the metadata, and try no other.`,
      fix: `Set token_endpoint_auth_method to client_secret_${accepted} in each client, or list only that method under token_endpoint_auth_methods_supported.`,
    };
  }
  const { registered } = signIns.latest.registration ?? {};
  if (!registered) {
    return {
      about,
      why: 'The authorization server does not know this client, or the client does not authenticate as it is registered to.',
      fix: `Check the client's ID and secret, and which authentication method it is registered with.${isWatched ? ' If the client registered itself earlier, the authorization server may have forgotten it: clear its stored sign-in.' : ''}`,
      blames: 'configuration',
    };
  }
  const sent = members.includes('client_secret') ? 'in the body' : 'not in the body';
  const method = cause(
    `The token endpoint wants another authentication than it registered: the client got ${registered.hasSecret ? `a secret, which is ${sent}` : 'no secret'}.`,
    "Compare token_endpoint_auth_method in the registration's answer with the token request, under --verbose.",
  );
  return {
    about,
    why: 'The authorization server has just registered this client, and now does not accept it.',
    fix: `Have the token endpoint take the method that the registration answered with, "none" for a client with no secret. ${SHARE_STATE}`,
    causes: name === 'token' ? [method, FORGETS] : [FORGETS, cause('A new client needs approval first.', READ_ITS_LOG)],
  };
};

export const code: Writer = (step) => {
  const mismatch = cause(
    'The redirect URI or the PKCE verifier does not match what the authorization server kept.',
    READ_ITS_LOG,
  );
  const unknownResource = cause(
    'The authorization server does not know the resource.',
    'Run sse-doctor login <url> --no-resource.',
  );
  const advice = step.resource
    ? `Some authorization servers say only this for a resource parameter that they do not know. Register ${step.resource} there as a resource server (an API, or audience). `
    : '';
  return {
    why: 'The code was new, and this was its first use, so it is not used up. The authorization server objects to something else.',
    fix: advice + SHARE_STATE,
    causes: step.resource ? [unknownResource, FORGETS, mismatch] : [FORGETS, mismatch],
  };
};

export const refresh: Writer = ({ spent, isWatched }, { signIns }) => {
  const { issue } = signIns.latest;
  if (!spent || issue?.issued?.refresh !== spent) {
    const why = 'The refresh token has expired, was revoked, or was used before by another program.';
    return { why, fix: isWatched ? 'Sign in again in the client.' : 'Run sse-doctor login again.' };
  }
  return {
    why: 'The authorization server issued this refresh token during this run, and refuses its first use. Users must sign in again whenever a token expires.',
    fix: `Check the lifetime of refresh tokens, and that the refresh grant takes the same client and resource. ${SHARE_STATE}`,
    causes: [
      FORGETS,
      cause('The refresh token has a very short life, or is bound to something that the request lacks.', READ_ITS_LOG),
    ],
  };
};
