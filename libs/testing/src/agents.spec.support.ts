import type { Agent, Context } from '#sdk';

/** An agent with one capability of its own name, whose result is what `work` gives. */
export function agent(agent_id: string, work: (ctx: Context, input: never) => unknown): Agent {
  const run = async (input: unknown, ctx: Context): Promise<{ result: unknown }> => ({
    result: (await work(ctx, input as never)) ?? null,
  });
  return { agent_id, capabilities: [{ name: agent_id, run }] };
}

/** The code and message of what a call throws. */
export const thrownBy = (call: Promise<unknown>): Promise<unknown> =>
  call.then(
    () => 'nothing',
    (error: unknown) => `${String((error as { code?: string }).code)}: ${(error as Error).message}`,
  );

/** A promise that the test resolves. */
export function gate(): { opened: Promise<void>; open: () => void } {
  let open = (): void => undefined;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}
