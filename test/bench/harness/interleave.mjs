/** Measures each of the things in every run, back and forth, so that drift favours none. Gives each one's samples. */
export async function interleave(runs, things, measure) {
  const samples = things.map(() => []);
  for (let run = 1; run <= runs; run++) {
    for (const thing of run % 2 ? things : things.toReversed()) {
      samples[things.indexOf(thing)].push(await measure(thing, run));
    }
  }
  return samples;
}
