// Loaded into each thread of a program with `--import`. Whoever connects is told its heap after a full collection.
import { createServer } from 'node:net';
import { isMainThread } from 'node:worker_threads';

createServer((socket) => {
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  socket.end(String(heapUsed + external));
})
  .listen(`${process.pid}-${isMainThread ? 'main' : 'thread'}.sock`)
  .unref();
