import { hasHeader, type Product } from './product.ts';

export const typescriptSdkServer: Product = {
  name: 'typescript-sdk',
  label: 'TypeScript SDK',
  detect: (x) =>
    hasHeader(x, 'x-powered-by', /express/i) ||
    /^(?:Invalid Host(?: header)?: |Bad Request: Server not initialized$)/.test(x.error?.message ?? ''),
  fixes: () => ({
    'http/host-rejected': {
      text: 'With the TypeScript SDK:\n  createMcpExpressApp({ allowedHosts: [<hostname>] })',
      basis: 'read',
      source: 'server/express.ts in @modelcontextprotocol/sdk 1.32',
    },
    'sse/endpoint-prefix': {
      text: "With the TypeScript SDK:\n  new SSEServerTransport('<prefix>/messages', res)",
      basis: 'read',
      source: 'server/sse.ts in @modelcontextprotocol/sdk 1.32',
    },
    'session/not-sticky': {
      text: 'With the TypeScript SDK, to do without sessions, make a new server and transport for each request, with:\n  sessionIdGenerator: undefined',
      basis: 'read',
      source: 'server/streamableHttp.ts in @modelcontextprotocol/sdk 1.32',
    },
    'session/id-mismatch:stripped': {
      text: 'With the TypeScript SDK, a transport has no sessionId until it has handled initialize. Store it from this option:\n  onsessioninitialized: (id) => transports.set(id, transport)',
      basis: 'read',
      source: 'server/webStandardStreamableHttp.ts in @modelcontextprotocol/sdk 1.32',
    },
    'limit/request-size': {
      text: "With the TypeScript SDK, raise maxRequestBodySize in the transport's options.",
      basis: 'read',
      source: 'server/webStandardStreamableHttp.ts in @modelcontextprotocol/sdk 1.32',
    },
    'http/body-consumed': {
      text: 'With the TypeScript SDK, for HTTP+SSE and for Streamable HTTP:\n  await transport.handlePostMessage(req, res, req.body)\n  await transport.handleRequest(req, res, req.body)',
      basis: 'read',
      source: 'server/sse.ts and server/streamableHttp.ts in @modelcontextprotocol/sdk 1.32',
      isTypical: true,
    },
  }),
};
