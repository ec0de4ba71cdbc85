/**
 * Aborts on Ctrl-C, SIGTERM or a closed terminal; from now on these no longer end the process by themselves.
 * A repeat does not hurry anything, because npm passes on a Ctrl-C that the terminal has already delivered.
 */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(name, () => stop.abort(new Error(`Stopped by ${name}`)));
  }
  return stop.signal;
}

/** Stops waiting for work that cannot itself be called off, and rejects with the signal's reason. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject);
  });
}
