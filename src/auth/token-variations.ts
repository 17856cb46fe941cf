// The one change that may get a refused token request through.
import { readingOf } from '../protocol/oauth-errors.ts';
import type { SignInCure, SignInStep } from '../records/sign-in.ts';

/** What a token request may vary in. An empty `resource` is not sent. */
export interface TokenRequest {
  resource: string;
  /** How the client authenticates. */
  method: string;
}

interface Variation extends Pick<SignInCure, 'reason' | 'change'> {
  request: TokenRequest;
}

const OTHER_METHOD: Record<string, { method: string; change: string }> = {
  client_secret_basic: { method: 'client_secret_post', change: 'with the secret in the body' },
  client_secret_post: { method: 'client_secret_basic', change: 'with the secret in a Basic header' },
};

/** A code that is seconds old is not used up, and some servers have no other word for an unknown resource. */
function mayRefuseResource(step: SignInStep): boolean {
  const { reason } = readingOf(step);
  const isVague = reason === 'code' || (reason === 'unknown' && step.refusal?.error === 'invalid_request');
  return step.resource !== undefined && (reason === 'resource' || isVague);
}

/** RFC 6749 has 401 for a client that is not accepted. */
function refusesClient(step: SignInStep): boolean {
  const { reason } = readingOf(step);
  return reason === 'client' || (step.refusal?.status === 401 && reason !== 'resource');
}

export function variationFor(refused: SignInStep, usual: TokenRequest): Variation | undefined {
  const other = Object.hasOwn(OTHER_METHOD, usual.method) && refusesClient(refused) && OTHER_METHOD[usual.method];
  if (other) return { reason: 'client', change: other.change, request: { ...usual, method: other.method } };
  if (!mayRefuseResource(refused)) return undefined;
  return { reason: 'resource', change: 'without the resource', request: { ...usual, resource: '' } };
}
