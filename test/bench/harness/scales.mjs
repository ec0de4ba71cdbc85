// Loaded into each thread of a program with `--import`. Whoever connects is told its heap after a full collection.
import { createServer } from 'node:net';
import { getHeapCodeStatistics } from 'node:v8';
import { isMainThread } from 'node:worker_threads';

createServer((socket) => {
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  // Node goes on compiling for many minutes, which is no leak.
  const code = getHeapCodeStatistics();
  socket.end(String(heapUsed + external - code.code_and_metadata_size - code.bytecode_and_metadata_size));
})
  .listen(`${process.pid}-${isMainThread ? 'main' : 'thread'}.sock`)
  .unref();
