// Revisions, and the shape of results.

import { nearest } from '../protocol/nearest.ts';
import { NEWEST_WITH_HANDSHAKE, revisionNamed } from '../protocol/revisions.ts';
import { mirrorFlaw, toolsIn } from '../protocol/tools.ts';
import { subjectOf } from '../trace/describe.ts';
import { cureOf, recoveryOf, trialsOf } from '../trace/experiments.ts';
import { requestHeader, revisionOf } from '../trace/facts.ts';
import type { Frame } from '../trace/model.ts';
import { blamesRevision, complaintOf } from '../trace/refusals.ts';
import { isObject, objectOr, textsIn, typeOf, valueAt } from '../wire/json.ts';
import { MOST_PAGES } from '../wire/records.ts';
import { clip, plural, quote, someOf } from '../wire/text.ts';
import { exchanges, line, ref, sent } from './evidence.ts';
import type { Rule } from './rule.ts';

const base = { severity: 'error', milestone: 'replies', blames: 'server' } as const;
const resultOf = ({ message, answers }: Frame, method: string) =>
  answers?.sent?.method === method && isObject(message?.result) ? message.result : undefined;

const version: Rule = {
  ...base,
  id: 'mcp/version',
  milestone: 'handshake',
  summary: 'Client and server have no revision in common',
  why: 'A client disconnects unless the server agrees on a revision that the client knows.',
  fix: `Answer initialize with the client's protocolVersion if you support it, and otherwise with your newest, such as "${NEWEST_WITH_HANDSHAKE.name}". Never refuse it. Updating the server's SDK usually does this.`,
  errors: ["Server's protocol version is not supported", 'Unsupported protocol version', 'MCP error -32022'],
  frame(frame) {
    const named = resultOf(frame, 'initialize')?.protocolVersion;
    if (typeof named !== 'string' || revisionNamed(named)?.stateless === false) return;
    const text = quote(named, 40);
    const title = revisionNamed(named)
      ? `The server answers initialize with ${text}, which has no initialize`
      : `The server answers with the unknown revision ${text}`;
    return {
      title,
      variant: named === '2024-10-07' ? 'draft' : 'unknown',
      evidence: [line(frame.via, `← "protocolVersion":${text}`, text)],
    };
  },
  failure(x) {
    const withoutHeader = cureOf(x, 'version-header');
    if (withoutHeader) {
      const tested = `Refused with the header (${ref(x)}), accepted without it (${ref(withoutHeader)}).`;
      const fix = 'Accept in the MCP-Protocol-Version header every revision that initialize agrees to.';
      return {
        title: `The server refuses MCP-Protocol-Version: ${requestHeader(x, 'mcp-protocol-version')}, which it agreed to`,
        variant: 'header',
        proven: true,
        tested,
        fix,
      };
    }
    const other = cureOf(x, 'revision');
    if (!other && (!blamesRevision(x) || x.sent?.method === 'tools/call')) return;
    const supported = someOf(textsIn(objectOr(x.error?.data).supported).map((name) => quote(name, 20)));
    const offered = revisionOf(x)?.name ?? quote(x.sent?.params.protocolVersion, 20);
    const isOtherEra = other && revisionOf(other)?.stateless !== revisionOf(x)?.stateless;
    return {
      title: `The server refuses revision ${offered}${supported && `; it supports ${supported}`}`,
      evidence: exchanges(x, other),
      proven: Boolean(other),
      tested: other && `It accepted ${revisionOf(other)?.name} (${ref(other)}).`,
      fix: isOtherEra
        ? `Use a client that speaks ${revisionOf(other)?.name}, or have the server serve both eras.`
        : undefined,
    };
  },
};

const statelessOnly: Rule = {
  ...base,
  id: 'mcp/stateless-only',
  severity: 'note',
  milestone: undefined,
  summary: 'The server speaks only the stateless revision',
  why: 'Clients that open with initialize cannot connect, and have no way to fall forward.',
  fix: "If older clients matter, serve initialize as well. The TypeScript SDK does unless legacy is set to 'reject'.",
  errors: ['Unsupported protocol version', 'MCP error -32022'],
  run({ overview, exchanges: all }) {
    const refused = [...all.values()].find((x) => x.sent?.method === 'initialize' && x.dismissed && x.error);
    return (
      refused &&
      overview.revisions.size > 0 &&
      !overview.hasHandshake && { title: 'The server speaks only the stateless revision', evidence: exchanges(refused) }
    );
  },
};

const resultShape: Rule = {
  ...base,
  id: 'mcp/result-shape',
  summary: 'A result lacks what its revision requires',
  why: "Clients check each result against the revision's schema, and fail the request if a member is missing or of the wrong type.",
  fix: 'Add the member to the result, under its exact camelCase name.',
  errors: ['ZodError', 'invalid_type', 'validation error for InitializeResult', 'Field required', 'Invalid result for'],
  frame({ message, answers: x, via }) {
    const revision =
      x && !message?.error && message && 'result' in message.value
        ? (revisionOf(x) ?? NEWEST_WITH_HANDSHAKE)
        : undefined;
    const method = x?.sent?.method ?? '';
    const result = message?.result;
    // Older servers answer server/discover too, without claiming its revision.
    if (!x || !revision || (revision.stateless && method === 'server/discover' && x.conversation.opening !== x)) return;
    const { resultType, structuredContent, task } = objectOr(result);
    if (resultType === 'input_required' || resultType === 'task' || task) return;
    const required = Object.entries({
      ...revision.required['*'],
      ...(Object.hasOwn(revision.required, method) && revision.required[method]),
    });
    const isFlawed = ([path, type]: [string, string]): boolean => typeOf(valueAt(result, path.split('.'))) !== type;
    const flawed = required
      .filter(isFlawed)
      .filter(([path], _, all) => !all.some(([parent]) => path.startsWith(`${parent}.`)));
    const nulls = ['nextCursor', 'instructions', 'isError', 'structuredContent'].filter(
      (key) => valueAt(result, [key]) === null && !revision.stateless,
    );
    if (flawed.length + nulls.length === 0 && isObject(result)) return;
    const wanted = flawed.map(([path, type]) => `${path} (${type})`).join(', ');
    const keys = Object.keys(objectOr(result));
    const misspelt =
      flawed[0] &&
      !keys.includes(flawed[0][0]) &&
      nearest(
        flawed[0][0],
        keys.filter((key) => !required.some(([path]) => path === key)),
      );
    const flaw =
      flawed.length > 0
        ? `lacks ${flawed.map(([path]) => path).join(', ')}`
        : isObject(result)
          ? `has null for ${nulls.join(', ')}`
          : 'is not an object';
    return {
      title: `The result of ${clip(method, 60)} ${flaw}`,
      variant: revision.stateless ? 'stateless' : flawed.length > 0 ? undefined : 'null',
      severity: flawed.length === 1 && flawed[0]?.[0] === 'content' && structuredContent ? 'warning' : undefined,
      evidence: [
        sent(x),
        line(via, `← "result":${JSON.stringify(result ?? null).slice(0, 500)}`, misspelt ? quote(misspelt) : undefined),
      ],
      fix: wanted
        ? `Revision ${revision.name} requires ${wanted} in this result.${misspelt && misspelt !== 'structuredContent' ? ` It has ${quote(misspelt, 40)}, which is not the same name.` : ''}`
        : 'Leave out a member that has no value; a result is always an object.',
    };
  },
};

function schemaFlaw(tool: unknown): string | undefined {
  if (!isObject(tool) || typeof tool.name !== 'string') return 'has no name';
  const { inputSchema, outputSchema } = tool;
  if (inputSchema === undefined) {
    const other = Object.keys(tool).find((key) => /^(?:input.?schema|parameters|schema|arguments)$/i.test(key));
    return other ? `has ${other} in place of inputSchema` : 'has no inputSchema';
  }
  if (objectOr(inputSchema).type !== 'object') return 'has an inputSchema whose type is not "object"';
  const { properties, required } = objectOr(inputSchema);
  if (properties !== undefined && !isObject(properties))
    return 'has an inputSchema whose "properties" is not an object';
  if (required !== undefined && !Array.isArray(required)) return 'has an inputSchema whose "required" is not an array';
  return outputSchema === undefined || isObject(outputSchema) ? undefined : 'has an outputSchema that is not an object';
}

const toolSchema: Rule = {
  ...base,
  id: 'mcp/tool-schema',
  summary: "A tool's inputSchema is missing, misspelt or not an object schema",
  why: 'Clients check the list as a whole, so one bad tool hides all of them.',
  fix: 'Give every tool a name, and a schema under exactly this key:\n  "inputSchema": {"type": "object", "properties": {}}',
  errors: [
    'inputSchema',
    'Invalid literal value, expected "object"',
    'validation error for ListToolsResult',
    'No tools available',
  ],
  frame(frame) {
    const tools = resultOf(frame, 'tools/list')?.tools;
    if (!Array.isArray(tools) || !frame.answers) return;
    const evidenceOf = (tool: unknown) => [line(frame.via, `← ${JSON.stringify(tool).slice(0, 500)}`)];
    const flawed = tools.filter(schemaFlaw);
    const [first] = flawed;
    const more = flawed.length > 1 ? ` (and ${plural(flawed.length - 1, 'other tool')})` : '';
    if (flawed.length > 0)
      return {
        title: `The tool ${quote(objectOr(first).name ?? '', 60)} ${schemaFlaw(first)}${more}`,
        evidence: evidenceOf(first),
      };
    const mirrors = revisionOf(frame.answers)?.stateless && frame.text.includes('x-mcp-header');
    const dropped = mirrors ? toolsIn({ tools }).find(mirrorFlaw) : undefined;
    return (
      dropped && {
        title: `Clients drop the tool ${quote(dropped.name, 60)}: its ${mirrorFlaw(dropped)}`,
        severity: 'warning',
        variant: 'header',
        evidence: evidenceOf(dropped),
        why: 'A stateless client must leave out a tool whose x-mcp-header marks are invalid.',
        fix: 'Mark only plain string, integer or boolean properties, each with a header name of its own.',
      }
    );
  },
};

const pagination: Rule = {
  ...base,
  id: 'mcp/pagination',
  summary: 'The pages of tools/list never end',
  why: 'A client asks for pages until one has no nextCursor, so it asks this server for ever.',
  fix: 'Leave nextCursor out of the last page, and honour the cursor in the request.',
  errors: ['duplicate cursor', 'No tools available'],
  frame(frame, trace) {
    const cursor = JSON.stringify(resultOf(frame, 'tools/list')?.nextCursor || undefined);
    const x = frame.answers;
    if (!cursor || !x) return;
    const pages = [x, ...trace.exchanges.values()].filter(
      (page) => page.conversation === x.conversation && page.sent?.params.cursor !== undefined,
    );
    const repeats = pages.some((page) => JSON.stringify(page.sent?.params.cursor) === cursor);
    if (!repeats && pages.length < MOST_PAGES) return;
    return {
      title: repeats
        ? `tools/list hands out the cursor ${clip(cursor, 60)} again`
        : `tools/list has not ended after ${MOST_PAGES} pages`,
      evidence: [sent(x), line(frame.via, `← "nextCursor":${cursor}`)],
    };
  },
};

export const requestFailed: Rule = {
  ...base,
  id: 'mcp/request-failed',
  lastResort: true,
  summary: 'The server answers with a JSON-RPC error, for no other known cause',
  why: 'The request reached the server, which answered with an error of its own.',
  fix: "Follow the server's message. Its log at the time of this request may say more.",
  errors: ['MCP error -32603', 'MCP error -32601', 'Method not found', 'Internal error'],
  failure(x) {
    const [later, repeats] = [recoveryOf(x), trialsOf(x, 'none')];
    const persists = repeats.length > 1 ? 'It fails the same way after a pause.' : undefined;
    return (
      x.error && {
        title: `${subjectOf(x)} fails: ${quote(complaintOf(x))}`,
        variant: x.sent?.method === 'initialize' || x.sent?.method === 'tools/list' ? undefined : 'call',
        tested: later ? `It comes and goes: the same request worked later (${ref(later)}).` : persists,
        symptom: 'refusal',
      }
    );
  },
};

export const mcpRules: Rule[] = [version, statelessOnly, resultShape, toolSchema, pagination];
