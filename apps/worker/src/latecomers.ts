import { toolboxOf, type Deferred } from '#adapters';
import { serve, type ServedAgent } from '#execution';
import { pause, type Mesh } from '#service';

/** How long a worker's start waits for a first try. */
const PATIENCE = 3000;
const FIRST_PAUSE = 500;
const LONGEST_PAUSE = 10_000;

/** Tries to admit each agent until that succeeds. Whatever is wrong with one costs the others nothing. */
export async function admitWhenReady(
  deferred: Deferred[],
  admit: (agent: ServedAgent) => Promise<void>,
  signal: AbortSignal,
  log: Mesh['log'],
): Promise<void> {
  const isNews = (message: string, told?: string): boolean => message !== told && !signal.aborted;

  async function keepTrying(describe: Deferred, onTried: () => void): Promise<void> {
    let told: string | undefined;
    for (let wait = FIRST_PAUSE; !signal.aborted; wait = Math.min(wait * 2, LONGEST_PAUSE)) {
      try {
        const [agent] = serve([await describe(signal)], toolboxOf) as [ServedAgent];
        await admit(agent);
        if (told) log.warn(`The agent "${agent.declaration.agent_id}" is now served`);
        return;
      } catch (error) {
        const { message } = error as Error;
        if (isNews(message, told)) log.warn(`An agent is not served yet, and will be tried again. ${message}`);
        told = message;
      } finally {
        onTried();
      }
      await pause(wait, signal);
    }
  }

  const tried = new AbortController();
  const tries = deferred.map((one) => new Promise<void>((resolve) => void keepTrying(one, resolve)));
  void Promise.all(tries).then(() => tried.abort());
  await pause(PATIENCE, tried.signal);
}
