// Follows the cursors of tools/list, and tells where the pages will not end.
import { extentOf, objectOr } from '../records/json.ts';
import type { Limits } from '../records/records.ts';
import type { Frame } from './model.ts';

export const MAX_PAGES = 1000;
/** A page is kept as its event, as its text and as its value. */
const COPIES_OF_A_PAGE = 3;

/** Any string is a cursor, the empty one too. */
export const nextCursorOf = (frame: Frame | undefined): unknown =>
  objectOr(frame?.message?.result).nextCursor ?? undefined;

export function notePage(frame: Frame, { messageSize }: Limits): void {
  const request = frame.answers;
  if (request?.sent?.method !== 'tools/list') return;
  const { conversation } = request;
  if (request.sent.params.cursor === undefined) conversation.listing = undefined;
  const cursor = JSON.stringify(nextCursorOf(frame));
  if (cursor === undefined) return;
  conversation.listing ??= { cursors: new Set(), bytes: 0 };
  const { listing } = conversation;
  listing.bytes += COPIES_OF_A_PAGE * frame.text.length + extentOf(frame.text).parsedSize;
  if (listing.cursors.has(cursor)) frame.endless = 'same-cursor';
  else if (listing.cursors.size + 1 >= MAX_PAGES) frame.endless = 'page-count';
  else if (listing.bytes > 2 * messageSize) frame.endless = 'size';
  else listing.cursors.add(cursor);
}

/** Many servers write an empty cursor on the last page, and take it for none when it comes back. */
export function misreadsEmptyCursor(frame: Frame | undefined): boolean {
  if (frame?.answers?.sent?.params.cursor !== '') return false;
  return frame.endless === 'same-cursor' || frame.message?.error !== undefined;
}
