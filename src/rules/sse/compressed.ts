import { NO_COMPRESSION } from '../../experiments/encoding.ts';
import { cureOf, outcomeOf } from '../../experiments/outcome.ts';
import { isUndecodable, mayBeCompressed } from '../../trace/facts.ts';
import { andControl, byWording, cause, curedBy, ON_WIRE, RUN_HANDSHAKE, TRY_DIRECT } from '../basis.ts';
import { exchanges, ref } from '../evidence.ts';
import type { Rule } from '../rule.ts';

const MISLABELLED = {
  variant: 'mislabelled',
  title: 'The response is labelled as compressed, and is not',
  why: 'fetch unpacks a body by itself. A proxy, or a route of the server, that is built on it has passed the old headers on.',
  fix: 'Drop Content-Encoding and Content-Length from a response whose body has been unpacked.',
} as const;

export const sseCompressed: Rule<'sse/compressed', 'mislabelled'> = {
  id: 'sse/compressed',
  severity: 'error',
  milestone: 'channel',
  blames: 'server',
  summary: 'Compression holds the stream back',
  why: 'A compressor waits for enough bytes to fill a block, and events are small. Real clients offer gzip and curl does not, which is why curl works.',
  fix: 'Leave text/event-stream out of compression, or flush after every event. Many compressors obey this response header:\n  Cache-Control: no-cache, no-transform',
  errors: ['Body Timeout Error', 'Connection timed out', 'Request timed out', 'incorrect header check'],
  failure(x) {
    const words = isUndecodable(x) ? MISLABELLED : { title: 'The stream stalls when the client offers gzip' };
    const cure = cureOf(x, NO_COMPRESSION);
    if (cure) {
      const tested = `It failed with gzip on offer (${ref(x)}), and worked without (${ref(cure.trial)}).`;
      return { ...words, ...curedBy(cure), evidence: exchanges(x, cure.trial), tested: tested + andControl(cure) };
    }
    if (x.excerpt || !x.response || !mayBeCompressed(x)) return;
    if (isUndecodable(x)) return { ...words, ...ON_WIRE };
    if (outcomeOf(x, NO_COMPRESSION) !== 'untried') return;
    const causes = byWording(
      cause('A compressor holds the events back.', RUN_HANDSHAKE),
      cause('A proxy buffers the stream, compressed or not.', TRY_DIRECT),
    );
    return { ...words, ...causes };
  },
};
