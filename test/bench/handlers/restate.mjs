// The SDK calls this as it loads, and Node 20 lacks it.
Promise.withResolvers ??= () => {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
};
const { object, serve } = await import('@restatedev/restate-sdk');

const echo = object({ name: 'echo', handlers: { run: (ctx, input) => ctx.run('echo', () => input) } });

await serve({ services: [echo] });
console.log('ready');
