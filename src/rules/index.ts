import { authRules } from './auth.ts';
import { browserRules } from './browser.ts';
import { callRules } from './call.ts';
import { clientRules } from './client.ts';
import { endpointRules } from './endpoint.ts';
import { framingRules } from './framing.ts';
import { hostRejected, httpRules, unexpectedStatus } from './http.ts';
import { mcpRules, requestFailed } from './mcp.ts';
import { netRules } from './net.ts';
import { routingRules } from './routing.ts';
import { rpcRules } from './rpc.ts';
import type { Rule } from './rule.ts';
import { sessionRules } from './session.ts';
import { sharedTransportRules } from './shared-transport.ts';
import { streamRules } from './stream.ts';
import { streamableRules } from './streamable.ts';
import { timingRules } from './timing.ts';

/** Lower layers first: of two equally sure explanations for one failure, the earlier stands. */
export const RULES: Rule[] = [
  ...netRules,
  ...clientRules,
  ...framingRules,
  ...endpointRules,
  hostRejected,
  ...browserRules,
  ...authRules,
  ...streamRules,
  ...httpRules,
  ...streamableRules,
  ...mcpRules,
  ...routingRules,
  ...sharedTransportRules,
  ...sessionRules,
  ...rpcRules,
  ...timingRules,
  ...callRules,
  requestFailed,
  unexpectedStatus,
];

export const RULE_IDS: string[] = RULES.map(({ id }) => id).sort();
export const ruleNamed = (id: string): Rule | undefined => RULES.find((rule) => rule.id === id);
