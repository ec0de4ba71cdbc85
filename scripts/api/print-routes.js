// Loaded into `handbrain up` before its own code, to print each route as the gateway's router takes it.
import { subscribe } from 'node:diagnostics_channel';

subscribe('fastify.initialization', ({ fastify }) => {
  fastify.addHook('onRoute', ({ method: methods, url }) => {
    for (const method of [methods].flat()) console.log(JSON.stringify({ method, url }));
  });
});
