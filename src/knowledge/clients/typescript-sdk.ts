import type { Provenance } from '../provenance.ts';
import { PUBLIC_CLIENT } from '../sign-in-profile.ts';
import type { Client } from './client.ts';

const RUN: Provenance = { basis: 'run', source: '@modelcontextprotocol/sdk 1.32.3' };

export const typescriptSdk: Client<'typescript-sdk'> = {
  name: 'typescript-sdk',
  label: 'TypeScript SDK',
  version: '1.32',
  ...RUN,
  transports: ['sse', 'http'],
  newest: '2025-11-25',
  firstId: 0,
  signIn: {
    basis: 'read',
    source: 'client/auth.js in @modelcontextprotocol/sdk 1.32.3',
    // The application chooses the name and the redirect URI.
    registration: { client_name: 'sse-doctor', ...PUBLIC_CLIENT },
    redirectUri: 'http://localhost:<port>/callback',
    scopesFrom: ['challenge', 'resource'],
    promptsForConsent: true,
  },
  reactions: [
    {
      basis: 'read',
      source: 'client/auth.js in @modelcontextprotocol/sdk 1.32.3',
      works: ['auth/metadata:pkce', 'auth/metadata:fallback'],
      breaks: ['auth/metadata:members', 'auth/metadata:first-server'],
    },
    {
      ...RUN,
      works: ['http/notification-reply:untyped'],
      breaks: ['http/redirect:origin', 'sse/compressed:mislabelled'],
    },
  ],
};
