import type { Exchange } from '../../trace/model.ts';
import { hasHeader, isPage, knownFrom, type Product } from './product.ts';

const run = knownFrom('run', 'test/interop/nginx.test.ts');
const docs = (page: string) => knownFrom('reported', `${page} in nginx/nginx.org`);
const proxy = docs('ngx_http_proxy_module.xml');
const core = docs('ngx_http_core_module.xml');
const pages = knownFrom('run', 'the error pages of nginx 1.22');

const isOwn = (x: Exchange, ...statuses: number[]): boolean => isPage(x, statuses, /<center>(?:nginx|openresty)\b/);

export const nginx: Product = {
  name: 'nginx',
  label: 'nginx',
  aliases: ['openresty', 'ingress-nginx'],
  layer: 'proxy',
  detect: (x) => hasHeader(x, 'server', /nginx|openresty/i),
  ownAnswers: () => [
    pages.answer('no-route', (x) => isOwn(x, 404, 405)),
    pages.answer('unreachable', (x) => isOwn(x, 502)),
    pages.answer('timeout', (x) => isOwn(x, 504)),
    pages.answer('too-large', (x) => isOwn(x, 413)),
    pages.answer('busy', (x) => isOwn(x, 429, 503)),
    pages.answer('moved', (x) => isOwn(x, 301)),
    pages.answer('denied', (x) => isOwn(x, 403)),
  ],
  fixes: () => ({
    'sse/buffered': run.fix(
      "In nginx's location block:",
      '  proxy_buffering off;',
      '  proxy_http_version 1.1;',
      '  proxy_set_header Connection "";',
      'Or have the server send X-Accel-Buffering: no with the stream.',
    ),
    'sse/compressed': run.fix("In nginx's location block:", '  gzip off;', '  proxy_buffering off;'),
    'sse/idle-cut': run.fix("In nginx's location block:", '  proxy_read_timeout 1h;'),
    'sse/endpoint-prefix': run.fix(
      'Or have nginx add it, in the location block:',
      '  sub_filter_types text/event-stream;',
      '  sub_filter_once off;',
      '  sub_filter "data: <route>" "data: <meant>";',
    ),
    'session/not-sticky': run.fix("In nginx's upstream block:", '  hash $remote_addr consistent;'),
    'limit/request-size': core.fix("In nginx's location block (the default is 1m):", '  client_max_body_size 50m;'),
    'http/cached': proxy.fix("In nginx's location block:", '  proxy_cache off;'),
    'limit/response-size': knownFrom(
      'reported',
      'https://github.com/nginx/docker-nginx/issues/101 and https://github.com/nginx/nginx/issues/199',
    ).fix(
      'nginx writes a large response to proxy_temp_path, and cuts it if it cannot. In the location block:',
      '  proxy_buffering off;',
    ),
    'limit/concurrency': docs('ngx_http_limit_conn_module.xml and ngx_http_upstream_module.xml').fix(
      "In nginx, raise limit_conn, and max_conns on the upstream's server lines.",
    ),
    'http/rate-limited': docs('ngx_http_limit_req_module.xml').fix(
      'In nginx, give limit_req room for a handshake: burst=20 nodelay.',
    ),
    'http/get-stream': proxy.fix('If nginx holds the stream back:', '  proxy_buffering off;'),
    'http/gateway': knownFrom(
      'reported',
      'ngx_http_proxy_module.xml in nginx/nginx.org, and lua/balancer.lua in kubernetes/ingress-nginx',
    ).fix(
      "nginx's error log names the upstream that failed. Compare it with proxy_pass. In Kubernetes, a 503 means that the Service has no ready pod: no probe may GET the MCP path.",
    ),
    'http/wrong-path:not-routed': core.fix(
      'In the nginx server block whose server_name fits:',
      '  location <route> { proxy_pass http://<upstream>; proxy_buffering off; }',
    ),
    'http/wrong-path:prefix-kept': proxy.fix(
      'nginx strips the prefix if proxy_pass ends in a slash:',
      '  location <prefix>/ { proxy_pass http://<upstream>/; proxy_buffering off; }',
    ),
    'http/wrong-path:rewritten': proxy.fix(
      "nginx replaces the location's path with the one in proxy_pass. With no path there, not even a slash, it changes nothing:",
      '  proxy_pass http://<upstream>;',
    ),
    'http/host-rejected': proxy.fix(
      "Or have nginx send the upstream's own name:",
      '  proxy_set_header Host $proxy_host;',
    ),
    'http/blocked': docs(
      'ngx_http_access_module.xml, ngx_http_core_module.xml and ngx_http_auth_request_module.xml',
    ).fix('In nginx, look for allow and deny lines, limit_except and auth_request on this location.'),
    'http/accept': proxy.fix('In nginx:', '  proxy_set_header Accept $http_accept;'),
    'session/id-missing': proxy.fix('In nginx, remove proxy_hide_header Mcp-Session-Id.'),
    'http/header-dropped': proxy.fix(
      'In nginx, remove any proxy_set_header that empties or replaces it, and proxy_pass_request_headers off. A proxy_pass with variables needs $is_args$args to keep the query.',
    ),
    'http/body-consumed:withheld': proxy.fix('In nginx, remove proxy_pass_request_body off.'),
    'http/redirect:downgrade': docs('ngx_http_proxy_module.xml and ngx_http_core_module.xml').fix(
      'In nginx:',
      '  proxy_set_header X-Forwarded-Proto $scheme;',
      '  absolute_redirect off;',
    ),
    'http/redirect': core.fix(
      'nginx redirects to a location that ends in a slash. If that is this redirect, give the path without the slash a location of its own:',
      '  location = <route> { proxy_pass http://<upstream>; proxy_buffering off; }',
    ),
    'net/client-certificate': docs('ngx_http_ssl_module.xml').fix(
      'In nginx, ssl_verify_client asks for it, and ssl_client_certificate names the CA that it must come from.',
    ),
    'net/proxy-protocol': core.fix("In nginx, take proxy_protocol off this port's listen line."),
    'net/proxy-protocol:sent': docs('ngx_stream_proxy_module.xml').fix(
      "In nginx's stream block, remove proxy_protocol on.",
    ),
    'net/http2-only': core.fix('In nginx, take http2 off a listen line that has no ssl.'),
  }),
};
