const SECONDS = 3;

/** For one look at a server, which may hang. The caller must close what it has opened. */
export function inTime<T>(answer: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer within ${SECONDS} s`)), SECONDS * 1000);
    void answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
