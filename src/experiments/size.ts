// A ping does nothing, whatever its size. So one that is as large as a failed request shows whether its size was the cause.
import { failureOf, isFirstContact, statusOf } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import type { Experiment } from './experiment.ts';
import { failsAlike, trialsOf } from './outcome.ts';

/** The smallest limit in common use is a firewall's 8 KiB. */
const MIN_SUSPECT_BYTES = 8192;

export const bodyBytesOf = ({ request }: Exchange): number => Buffer.byteLength(request.body ?? '');

function mayBeTooLarge(x: Exchange): boolean {
  const mayBeForSize = failureOf(x) === 'network' || (failureOf(x) === 'status' && statusOf(x) !== 413);
  return mayBeForSize && !isFirstContact(x) && bodyBytesOf(x) > MIN_SUSPECT_BYTES;
}

export const PING_OF_SAME_SIZE: Experiment = {
  id: 'size',
  label: 'a large or a small ping',
  scope: 'request',
  keep: 'explain-only',
  skipsControl: true,
  worksWithPing: true,
  *propose(failed) {
    if (!mayBeTooLarge(failed)) return;
    const large = { message: 'ping', detail: 'large', padding: bodyBytesOf(failed) } as const;
    yield large;
    if (trialsOf(failed, PING_OF_SAME_SIZE).some((ping) => ping.reply)) return;
    yield { message: 'ping', detail: 'small' };
    yield large;
  },
};

/** The large ping that failed, the small one that worked, and the large one that failed again. */
export function sizeProofOf(failed: Exchange): [large: Exchange, small: Exchange, control: Exchange] | undefined {
  const [large, small, control] = trialsOf(failed, PING_OF_SAME_SIZE);
  if (!large || !small?.reply || !control) return undefined;
  // A refusal that comes while the body is still being sent may reach us as a status, or as a reset.
  const isRefused = (ping: Exchange): boolean =>
    failsAlike(ping, failed) || statusOf(ping) === 413 || (!ping.reply && [ping, failed].some((x) => x.end?.error));
  return isRefused(large) && isRefused(control) ? [large, small, control] : undefined;
}
