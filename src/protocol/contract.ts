// How a server's tools differ from a saved listing of them.

import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../records/json.ts';
import { clip } from '../records/text.ts';
import { type Side, schemaChanges } from './schema-changes.ts';
import { requiresTask, type Tool } from './tools.ts';

export interface Change {
  /** It starts with the tool's name. */
  text: string;
  /** Whether a caller that kept to the saved listing can now fail. */
  breaks: boolean;
}

const ROOTS: Record<Side, string> = { input: 'arguments', output: 'structuredContent' };

function changesIn(before: unknown, after: unknown, side: Side): Change[] {
  return schemaChanges(before, after, side).map(({ path, text, breaks }) => ({
    text: `${ROOTS[side]}${path} ${text}`,
    breaks,
  }));
}

function outputChanges({ outputSchema: before }: Tool, { outputSchema: after }: Tool): Change[] {
  if (isObject(before) && isObject(after)) return changesIn(before, after, 'output');
  if (isObject(before)) return [{ text: 'the outputSchema is gone', breaks: true }];
  return isObject(after) ? [{ text: 'the outputSchema is new', breaks: false }] : [];
}

function toolChanges(before: Tool | undefined, after: Tool | undefined): Change[] {
  if (!before || !after) return [{ text: after ? 'the tool is new' : 'the tool is gone', breaks: !after }];
  const reworded = ['title', 'description', 'annotations'].filter((key) => !isDeepStrictEqual(before[key], after[key]));
  return [
    ...changesIn(before.inputSchema, after.inputSchema, 'input'),
    ...outputChanges(before, after),
    ...(requiresTask(after) && !requiresTask(before)
      ? [{ text: 'it must now be called as a task', breaks: true }]
      : []),
    ...reworded.map((key) => ({ text: `the ${key} changed`, breaks: false })),
  ];
}

export function contractChanges(saved: Tool[], listed: Tool[]): Change[] {
  const byName = (tools: Tool[]): Map<string, Tool> => new Map(tools.map((tool) => [tool.name, tool]));
  const [before, after] = [byName(saved), byName(listed)];
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((name) =>
    toolChanges(before.get(name), after.get(name)).map(({ text, breaks }) => ({
      text: `${clip(name, 80)}: ${text}`,
      breaks,
    })),
  );
}
