import { print, spread } from '../harness/report.mjs';
import { median } from '../harness/statistics.mjs';
import { withPage } from '../harness/browser.mjs';
import { repeat } from './mesh.mjs';

const IN_FLIGHT = 64;
const USERS = 100;
const STUCK = 20;
const INPUT = 'x'.repeat(200);
const OPEN = 'queued,running,waiting,input_required,auth_required,submitted,halted';

/** What is hunted for is oldest, so that a scan must pass all the rest. Each root has its own session. */
async function fill({ call, run }, { tasks, children }) {
  const ask = (terms) => call('POST', '/v1/tasks?wait=1m', { capability: 'asker', ...terms });
  const lost = await ask({ session_id: 'lost-parcel', goal: 'Trace the Zanzibar shipment' });
  await repeat(STUCK - 1, 1, () => ask());
  const tokens = [];
  await repeat(USERS, 1, async (nth) => tokens.push((await call('POST', '/v1/tokens', { user: `user-${nth}` })).token));
  await repeat(tasks, IN_FLIGHT, (nth) =>
    run({ capability: 'echo', goal: `Answer ticket ${nth}`, input: INPUT }, tokens[nth % USERS]),
  );
  await run({ capability: 'leader', input: children });
  const [tree] = (await call('GET', '/v1/tasks/summaries?roots=true&limit=1')).items;
  return { lost: lost.task_id, tree: tree.task_id };
}

/** Each with its route, the request behind it, and what is on the page once it is shown. */
function viewsOf({ lost, tree }, children) {
  const rows = { selector: 'tbody tr' };
  const found = { selector: `a[href*="${lost}"]` };
  const list = (query, shown, asked = query) => [`#/tasks?${query}`, `/v1/tasks/summaries?${asked}`, shown];
  return {
    'The list': list('', rows),
    'Open tasks, oldest first': list('state=open&order=oldest', found, `state=${OPEN}&order=oldest`),
    "One owner's tasks": list('owner=user-0', rows),
    'Search for an id': list(`q=${lost}`, found),
    'Search for an old session': list('q=lost-parcel', found),
    'Search that many match': list('q=ticket', rows),
    'Search that the oldest matches': list('q=zanzibar', found),
    'Search that none matches': list('q=nowhere', { selector: 'main', text: 'No task matches' }),
    'The tree': [`#/tasks/${tree}`, `/v1/tasks/${tree}/tree`, { selector: `[aria-setsize="${children}"]` }],
  };
}

/** Until the first page that has an item, or the last. */
async function timeOverHttp({ call }, path) {
  const began = performance.now();
  let page = await call('GET', path);
  while (page.items.length === 0 && page.next_cursor) page = await call('GET', `${path}&cursor=${page.next_cursor}`);
  return performance.now() - began;
}

export async function measure(mesh, options) {
  await withPage(async ({ load }) => {
    const views = viewsOf(await fill(mesh, options), options.children);
    const { code } = await mesh.call('POST', '/v1/sign-in/codes', {});
    await load(`${mesh.url}/#code=${code}`, { selector: 'a[href="#/tasks"]' });

    console.log(`\nThe dashboard, with ${options.tasks} tasks and a tree of ${options.children} (medians, in ms)`);
    const columns = (...cells) => cells.map((cell, nth) => String(cell).padStart(nth === 1 ? 24 : 10)).join('');
    print('', columns('HTTP', 'Page load, until shown', 'Elements'));
    for (const [title, [route, path, shown]] of Object.entries(views)) {
      const [http, loads] = [[], []];
      await repeat(options.runs, 1, async () => http.push(await timeOverHttp(mesh, path)));
      await repeat(options.runs, 1, async () => loads.push(await load(`${mesh.url}/${route}`, shown)));
      const times = loads.map(({ millis }) => millis);
      const inBrowser = `${median(times).toFixed(0)} (${spread(times, 0)})`;
      print(title, columns(median(http).toFixed(0), inBrowser, Math.max(...loads.map(({ elements }) => elements))));
    }
  });
}
