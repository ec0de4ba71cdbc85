import { join, review, split } from './team.mjs';

// The SDK calls this as it loads, and Node 20 lacks it.
Promise.withResolvers ??= () => {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
};
const { object, RestatePromise, serve, service } = await import('@restatedev/restate-sdk');

const run = (ctx, input) => ctx.run('echo', () => input);
const echo = object({ name: 'echo', handlers: { run } });

// Services, as they take no lock and so are its lightest form.
const child = service({ name: 'child', handlers: { run } });
const leader = service({
  name: 'leader',
  handlers: {
    async run(ctx, input) {
      const parts = split(input);
      const results = await RestatePromise.all(parts.map((part) => ctx.serviceClient(child).run(part)));
      return join(parts.map((part) => review(results[part.nth], part)));
    },
  },
});

await serve({ services: [echo, child, leader] });
console.log('ready');
