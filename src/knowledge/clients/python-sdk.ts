import type { Provenance } from '../provenance.ts';
import { PUBLIC_CLIENT } from '../sign-in-profile.ts';
import type { Client } from './client.ts';

const RUN: Provenance = { basis: 'run', source: 'mcp 1.28.1 on PyPI' };

export const pythonSdk: Client<'python-sdk'> = {
  name: 'python-sdk',
  label: 'Python SDK',
  version: '1.28',
  ...RUN,
  transports: ['sse', 'http'],
  newest: '2025-11-25',
  firstId: 0,
  signIn: {
    basis: 'read',
    source: 'mcp/client/auth/utils.py in mcp 1.28.1',
    // The application chooses the name and the redirect URI.
    registration: { client_name: 'sse-doctor', ...PUBLIC_CLIENT },
    redirectUri: 'http://localhost:<port>/callback',
    scopesFrom: ['challenge', 'resource', 'server'],
    resource: 'parsed',
  },
  reactions: [
    {
      ...RUN,
      works: ['http/notification-reply:untyped'],
      hangs: ['sse/compressed:mislabelled'],
    },
  ],
};
