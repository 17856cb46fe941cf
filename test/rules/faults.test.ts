import { describe, expect } from 'vitest';
import { FAULTS } from '../../fixtures/faults.ts';
import { ruleNamed } from '../../src/rules/index.ts';
import { flagsFor } from '../support/faults.ts';
import { rulesOf, test } from '../support/harness.ts';

/** The faults whose cause no experiment can single out. */
const GUESSES = ['session-never-stored'];
const essence = ({ findings }) =>
  findings.map(({ rule, severity, title, confirmed, fix }) => ({ rule, severity, title, confirmed, fix }));

describe.concurrent('the fault server', () => {
  test.for(FAULTS)('$name gives $rule alone, live and from its capture', async (fault, { lab }) => {
    const server = await lab.serve(fault.server);
    const live = await lab.report(['handshake', server.url, '--save', 'run.ndjson', ...flagsFor(fault)]);
    expect(rulesOf(live)).toEqual([fault.rule]);
    const [finding] = live.findings;
    expect(finding.evidence.length).toBeGreaterThan(0);
    expect(finding.confirmed).toBe(!GUESSES.includes(fault.name));
    if (fault.name !== 'single-worker') expect(finding.severity).toBe(ruleNamed(fault.rule).severity);
    expect(live.code).toBe(finding.severity === 'error' ? 1 : 0);
    expect(server.calls()).toEqual([]);
    const saved = await lab.report(['analyze', 'run.ndjson']);
    expect([saved.code, essence(saved)]).toEqual([live.code, essence(live)]);
  });
});
