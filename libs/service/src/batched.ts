const MAX_BATCH = 256;

interface Waiting<In, Out> {
  item: In;
  resolve: (result: Out) => void;
  reject: (error: unknown) => void;
}

/** Makes single calls share a request. Those made while one is under way form the next, so batches grow with load. */
export function batched<In, Out>(send: (items: In[]) => Promise<Out[]>): (item: In) => Promise<Out> {
  const queue: Waiting<In, Out>[] = [];
  let sending = false;

  const drain = async (): Promise<void> => {
    while (queue.length > 0) {
      const batch = queue.splice(0, MAX_BATCH);
      try {
        const results = await send(batch.map(({ item }) => item));
        // Later, so that the next request is under way while these results are dealt with.
        process.nextTick(() => batch.forEach(({ resolve }, i) => resolve(results[i] as Out)));
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    sending = false;
  };

  return (item) =>
    new Promise((resolve, reject) => {
      queue.push({ item, resolve, reject });
      if (sending) return;
      sending = true;
      setImmediate(() => void drain());
    });
}
