// A consumer in a process of its own. It appends what it handles to a file that all such processes share.
import { appendFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { openChannels } from 'handbrain/channels';

export interface Handled {
  pid: number;
  epoch: number;
  key: string;
  data: number;
}

const [servers = '', name = '', file = ''] = process.argv.slice(2);
process.on('disconnect', () => process.exit());

const suspended = new Set<string>();
const channels = await openChannels<number>({ servers, name });
await channels.consume({ group: 'g', lease: '400ms' }, async ({ key, data, epoch, suspend }) => {
  if (key.startsWith('napping') && data % 20 === 0 && !suspended.has(`${key} ${data}`)) {
    suspended.add(`${key} ${data}`);
    suspend('30ms');
    return;
  }
  const handled: Handled = { pid: process.pid, epoch, key, data };
  appendFileSync(file, `${JSON.stringify(handled)}\n`);
  // The slow keys fall behind, so a signal finds messages in the window. The hot one fills it, and parks.
  if (/^(slow|hot)/.test(key) && data % 4 === 0) await delay(key === 'hot' ? 4 : 15);
});
