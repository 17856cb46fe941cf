import { statusOf } from '../../trace/facts.ts';
import { hasHeader, type Product } from './product.ts';

export const pythonSdkServer: Product = {
  name: 'python-sdk',
  label: 'Python SDK',
  detect: (x) => hasHeader(x, 'server', /uvicorn/i) || (statusOf(x) === 421 && x.excerpt === 'Invalid Host header'),
  fixes: () => ({
    'rpc/id-type:to-number': {
      text: 'The Python SDK did this from 1.9.4 to 1.12.0:\n  pip install --upgrade "mcp>=1.12.1,<2"',
      basis: 'run',
      source: 'test/interop/servers.test.ts',
      isTypical: true,
    },
    'http/host-rejected': {
      text: 'With the Python SDK:\n  TransportSecuritySettings(allowed_hosts=[<hostname>, <anyPort>])',
      basis: 'read',
      source: 'mcp/server/transport_security.py in mcp 1.28',
    },
    'session/not-sticky': {
      text: "With the Python SDK's own FastMCP (mcp.server.fastmcp), to do without sessions:\n  FastMCP(stateless_http=True)",
      basis: 'read',
      source: 'mcp/server/fastmcp/server.py in mcp 1.28',
    },
  }),
};
