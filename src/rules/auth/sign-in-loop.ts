import { duration } from '../../records/text.ts';
import type { NotedStep } from '../../trace/sign-ins.ts';
import { byElimination, cause } from '../basis.ts';
import type { Rule } from '../rule.ts';
import { stepLine } from './shared.ts';

const LOOP = { count: 3, withinMs: 5 * 60_000 };

const SEVERAL = cause('Several clients or windows sign in, each for itself.', 'Try with one open.');

export const authSignInLoop: Rule<'auth/sign-in-loop'> = {
  id: 'auth/sign-in-loop',
  severity: 'error',
  milestone: 'access',
  blames: 'client',
  summary: 'The client signs in again and again',
  why: 'Each sign-in gives a token, and the client starts the next one all the same. The user sees the browser open in a loop.',
  fix: 'Have the client keep its token, and stop after a new one is refused. If the server refuses the tokens, fix that first.',
  errors: ['Server returned 401 after successful authentication', 'browser keeps opening'],
  command: 'proxy <url>',
  stops: 'no client',
  observation({ step }, { signIns, now }) {
    if (step?.grant !== 'authorization_code' || !step.issued) return;
    const recent = signIns.redemptions.filter(({ t }) => now - t < LOOP.withinMs);
    if (recent.length < LOOP.count) return;
    const lives = recent.slice(0, -1).map(({ issued }: NotedStep) => signIns.lifeOf(issued?.access));
    const isRefused = lives.some((life) => life?.refused);
    const works = lives.every((life) => life?.accepted && !life.refused);
    const likely = isRefused
      ? cause('The server refuses each new token.', 'See the finding about the refused token.')
      : cause('The client does not keep its token.', 'See whether it can write to the place where it stores tokens.');
    return {
      ...byElimination(likely, SEVERAL),
      title: `The client signs in ${recent.length} times in ${duration(now - (recent[0]?.t ?? 0))}`,
      evidence: recent.slice(-LOOP.count).map(stepLine),
      severity: works ? 'warning' : undefined,
      blames: isRefused ? 'server' : undefined,
    };
  },
};
