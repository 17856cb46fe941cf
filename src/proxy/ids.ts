// Puts the id that the client sent back into a reply, and leaves every other byte alone.

import { isStringId, type Message, otherTypeOf } from '../protocol/jsonrpc.ts';
import { remember } from '../records/bounded-map.ts';
import { memberSpans, rawAt, type Span } from '../records/json.ts';
import type { Conversation, Exchange } from '../trace/model.ts';

const MAX_OUTSTANDING = 10_000;

/** Bodies are handled as Latin-1, in which every byte is a character and survives. */
const idAsSent = ({ text }: Message): string => Buffer.from(rawAt(text, ['id']) ?? '').toString('latin1');

/** None, where the text is not JSON. */
function spansIn(json: string): Map<string, Span> {
  try {
    return memberSpans(json);
  } catch {
    return new Map();
  }
}

export interface IdChange {
  span: Span;
  from: string;
  to: string;
}

export class IdMender {
  readonly #outstanding = new WeakMap<Conversation, Map<string, true>>();

  constructor(
    private readonly restores: boolean,
    private readonly makesStrings: boolean,
  ) {}

  noteRequest(x: Exchange): void {
    const ids = this.#outstanding.get(x.conversation) ?? new Map();
    this.#outstanding.set(x.conversation, ids);
    for (const { sent } of x.batch ?? [x]) {
      if (sent?.kind === 'request') remember(ids, idAsSent(sent), true, MAX_OUTSTANDING);
    }
  }

  /** How the ids of the replies in this JSON must change, the last one first so that the spans stay true. */
  changesFor(json: string, via: Exchange): IdChange[] {
    const messages: Span[] = /^\s*\[/.test(json) ? [...spansIn(json).values()] : [[0, json.length]];
    return messages.flatMap((message) => this.#changeAt(json, message, via) ?? []).reverse();
  }

  #changeAt(json: string, [start, end]: Span, via: Exchange): IdChange | undefined {
    const members = spansIn(json.slice(start, end));
    const id = members.get('id');
    if (!id || members.has('method') || !(members.has('result') || members.has('error'))) return undefined;
    const span: Span = [start + id[0], start + id[1]];
    const from = json.slice(...span);
    const sent = this.#sentIdFor(from, via);
    const restored = (this.restores && sent) || from;
    const to = this.makesStrings && !isStringId(restored) && restored !== 'null' ? otherTypeOf(restored) : restored;
    return to === from ? undefined : { span, from, to };
  }

  #sentIdFor(id: string, { conversation, sent, role, batch }: Exchange): string | undefined {
    const ids = this.#outstanding.get(conversation) ?? new Map<string, true>();
    const own = role === 'message' && !batch && sent?.kind === 'request' && idAsSent(sent);
    const unquoted = (text: string): number => Number(isStringId(text) ? otherTypeOf(text) : text);
    // A server that never echoes an id can only mean the one request that is waiting.
    const sole = ids.size === 1 && (id === 'null' || !conversation.echoesIds) && [...ids.keys()][0];
    const found =
      own ||
      [id, otherTypeOf(id)].find((each) => ids.has(each)) ||
      [...ids.keys()].find((each) => unquoted(each) === unquoted(id)) ||
      sole;
    if (found) ids.delete(found);
    return found || undefined;
  }
}

/** Replaces a span of an event's data in the event's raw text, whose data may be spread over several lines. */
export function spliceData(raw: string, data: string, [start, end]: Span, text: string): string {
  const before = data.slice(0, start).split('\n');
  const field = [...raw.matchAll(/(?<=^|[\r\n])(?:\xef\xbb\xbf)?data(?:: ?|(?=[\r\n]))/g)][before.length - 1];
  const at = (field?.index ?? 0) + (field?.[0].length ?? 0) + (before.at(-1)?.length ?? 0);
  return raw.slice(0, at) + text + raw.slice(at + end - start);
}
