import { describeAbsence } from '../../protocol/schema.ts';
import { quote } from '../../records/text.ts';
import { ON_WIRE } from '../basis.ts';
import { observed } from '../evidence.ts';
import type { Rule } from '../rule.ts';
import { CALL_COMMAND } from './shared.ts';

const FORMAT = {
  variant: 'format',
  severity: 'warning',
  why: 'To JSON Schema a format is only a hint, but some clients check it, and fail the call.',
  fix: 'Write the value in that format, or take the format out of the outputSchema. A date-time needs its time zone:\n  "2026-01-01T10:00:00Z"',
} as const;

export const mcpToolOutput: Rule<'mcp/tool-output', 'missing' | 'mismatch' | 'format'> = {
  id: 'mcp/tool-output',
  severity: 'error',
  blames: 'server',
  summary: "The result does not fit the tool's outputSchema",
  why: 'A tool that declares an outputSchema must return structuredContent that fits it. Clients check, and fail the call.',
  fix: 'Return structuredContent that fits, or correct the outputSchema.',
  errors: [
    "Structured content does not match the tool's output schema",
    'has an output schema but did not return structured content',
  ],
  command: CALL_COMMAND,
  observation(observation, trace) {
    const { about, subject, details, isMild } = observation;
    if (about !== 'tool-output') return;
    const title = `The result of ${quote(subject, 60)} breaks its outputSchema: ${details[0]}`;
    const variant = details[0] === describeAbsence('structuredContent') ? 'missing' : 'mismatch';
    return { ...ON_WIRE, title, subject, variant, evidence: observed(observation, trace), ...(isMild && FORMAT) };
  },
};
