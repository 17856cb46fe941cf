import fc from 'fast-check';

/** Seeded and quick. FUZZ_RUNS and FUZZ_SEED make a longer or another run. */
export const holds = (property, numRuns = 300) =>
  fc.assert(property, {
    seed: Number(process.env.FUZZ_SEED ?? 2027),
    numRuns: Number(process.env.FUZZ_RUNS ?? numRuns),
  });

export const cuts = fc.array(fc.nat(), { maxLength: 12 });

/** Cuts a string or a buffer at the given points. */
export function cutInto(whole, points) {
  const ends = [...new Set([...points.map((point) => point % (whole.length + 1)), whole.length])].sort((a, b) => a - b);
  return ends.map((end, i) => whole.slice(ends[i - 1] ?? 0, end)).filter((part) => part.length > 0);
}
