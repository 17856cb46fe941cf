import { isHeaderName } from '../records/headers.ts';
import { isObject, type JsonObject, objectOr, textsIn, tryParse, typeOf, valueAt } from '../records/json.ts';
import { asText, quote } from '../records/text.ts';
import { HOLDS_DATA } from './schema.ts';

export interface Tool extends JsonObject {
  name: string;
}

export function toolsIn(result: unknown): Tool[] {
  const { tools } = objectOr(result);
  return Array.isArray(tools) ? tools.filter((tool) => isObject(tool) && typeof tool.name === 'string') : [];
}

/** The JSON types that a schema allows, as far as it states them near its top. */
export function typesOf(schema: unknown): string[] {
  const { type, anyOf, oneOf } = objectOr(schema);
  return [{ type }, anyOf, oneOf].flat().flatMap((option) => textsIn(objectOr(option).type));
}

/** `text` as JSON of a type that the schema allows: a string unless the schema rules that out. */
export function typedBy(schema: unknown, text: string): string {
  const types = typesOf(schema).map((type) => (type === 'integer' ? 'number' : type));
  const value = tryParse(text);
  const fits =
    value !== undefined && !types.includes('string') && (types.length === 0 || types.includes(typeOf(value)));
  return fits ? text.trim() : JSON.stringify(text);
}

/** `message: string, count?: integer` */
export function signatureOf(tool: Tool): string {
  const schema = objectOr(tool.inputSchema);
  const required = new Set(textsIn(schema.required));
  const describe = ([name, property]: [string, unknown]): string =>
    `${name}${required.has(name) ? '' : '?'}: ${typesOf(property).join(' | ') || 'any'}`;
  return Object.entries(objectOr(schema.properties)).map(describe).join(', ');
}

/** The text parts of a tool's result. */
export function textOfResult(result: unknown): string {
  const { content } = objectOr(result);
  return Array.isArray(content) ? content.flatMap((part) => textsIn(objectOr(part).text)).join('\n') : '';
}

interface Mirror {
  header: unknown;
  /** The keys that lead to it in the schema. */
  trail: string[];
  schema: JsonObject;
}

function mirrorsIn(schema: unknown, trail: string[] = []): Mirror[] {
  if (typeof schema !== 'object' || schema === null) return [];
  const nested = Object.entries(schema).flatMap(([key, child]) =>
    trail.at(-1) !== 'properties' && HOLDS_DATA.test(key) ? [] : mirrorsIn(child, [...trail, key]),
  );
  const isMarked = isObject(schema) && 'x-mcp-header' in schema && trail.at(-1) !== 'properties';
  return isMarked ? [{ header: schema['x-mcp-header'], trail, schema }, ...nested] : nested;
}

/** Why a stateless client must drop this tool, if its `x-mcp-header` marks are invalid. */
export function mirrorFlaw(tool: Tool): string | undefined {
  const seen = new Set<string>();
  for (const { header, trail, schema } of mirrorsIn(tool.inputSchema)) {
    const name = `x-mcp-header ${quote(JSON.stringify(header).replace(/^"|"$/g, ''), 40)}`;
    if (typeof header !== 'string' || !isHeaderName(header)) return `${name} is not a header name`;
    if (seen.has(header.toLowerCase())) return `${name} is used twice`;
    seen.add(header.toLowerCase());
    if (trail.length === 0 || trail.some((key, i) => i % 2 === 0 && key !== 'properties')) {
      return `${name} is not on a plain property`;
    }
    const types = typesOf(schema).filter((type) => type !== 'null');
    if (types.length === 0 || !types.every((type) => /^(?:string|integer|boolean)$/.test(type))) {
      return `${name} is not on a string, an integer or a boolean`;
    }
  }
  return undefined;
}

/** A value as an `Mcp-Name` or `Mcp-Param-*` header carries it. */
function headerSafe(value: string): string {
  const isPlain = /^[ -~]*$/.test(value) && value === value.trim() && !/^=\?base64\?.*\?=$/.test(value);
  return isPlain ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;
}

const NAMING_MEMBERS = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
]);

/** The headers in which every stateless request repeats its body. */
export function statelessHeaders(revision: string, method: string, params: JsonObject): [string, string][] {
  const name = params[NAMING_MEMBERS.get(method) ?? ''];
  const headers: [string, string][] = [
    ['MCP-Protocol-Version', revision],
    ['Mcp-Method', headerSafe(method)],
  ];
  return name === undefined ? headers : [...headers, ['Mcp-Name', headerSafe(asText(name))]];
}

export const requiresTask = (tool: Tool | undefined): boolean =>
  valueAt(tool, ['execution', 'taskSupport']) === 'required';

export const needsTask = (tool: Tool | undefined, serverCapabilities: unknown): boolean =>
  requiresTask(tool) && valueAt(serverCapabilities, ['tasks', 'requests', 'tools', 'call']) !== undefined;

export function mirroredHeaders(tool: Tool, args: unknown): [string, string][] {
  return mirrorsIn(tool.inputSchema).flatMap(({ header, trail }): [string, string][] => {
    const value = valueAt(
      args,
      trail.filter((_, i) => i % 2 === 1),
    );
    return value === undefined || typeof value === 'object' ? [] : [[`Mcp-Param-${header}`, headerSafe(String(value))]];
  });
}
