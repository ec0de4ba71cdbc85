import { setTimeout as delay } from 'node:timers/promises';

const MAX_IN_FLIGHT = 2000;

/** Starts jobs at a rate whatever they take, as a caller that waited would hide growth by slowing down. */
export async function atRate({ rate, duration, signal }, job) {
  const began = performance.now();
  const inFlight = new Set();
  const failed = new AbortController();
  for (let sent = 0; sent < rate * duration; await delay(10, undefined, { signal })) {
    failed.signal.throwIfAborted();
    if (inFlight.size > MAX_IN_FLIGHT) throw new Error(`The mesh does not keep up with a rate of ${rate}`);
    while (sent < rate * Math.min(duration, (performance.now() - began) / 1000)) {
      const running = job(sent++).then(
        () => inFlight.delete(running),
        (error) => failed.abort(error),
      );
      inFlight.add(running);
    }
  }
  await Promise.all(inFlight);
  failed.signal.throwIfAborted();
}

/** Calls `look` so many times, evenly over the duration, with the seconds that have passed. */
export async function atIntervals({ count, duration, signal }, look) {
  const began = performance.now();
  for (let nth = 1; nth <= count; nth++) {
    const seconds = (nth * duration) / count;
    await delay(Math.max(0, began + seconds * 1000 - performance.now()), undefined, { signal });
    await look(seconds);
  }
}
