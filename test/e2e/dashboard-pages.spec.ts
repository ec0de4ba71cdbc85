import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import type { Locator, Page as BrowserPage } from 'playwright-core';
import { GATEWAY, partitionOf, range, sessionKeyOf, streams } from '#contracts';
import type { AgentListing, ChannelReport, DeadLetter, InboxItem, IssuedToken, Page } from '#contracts';
import type { RootSpec, Stats, Task, TokenRequest } from '#contracts';
import { Api, runsOf } from '../support/api.js';
import { violations } from '../support/axe.js';
import { Browser, describeInBrowser } from '../support/browser.js';
import { Mesh } from '../support/mesh.js';
import { until } from '../support/up.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const PARTITIONS = 4;

describeInBrowser("the dashboard's pages", () => {
  const mesh = new Mesh({ HANDBRAIN_PARTITIONS: String(PARTITIONS) });
  let browser: Browser;
  let api: Api;
  let page: BrowserPage;

  beforeAll(async () => {
    [browser] = await Promise.all([Browser.launch(), mesh.start('inbox', 'pages')]);
    api = mesh.api;
    // Two unreadable commands take seconds to be given up, which pass during the other tests.
    const prefix = streams.inbox.prefix.replace('*', GATEWAY);
    for (const session_id of ['one', 'two']) {
      const key = sessionKeyOf((await api.run({ agent: 'drafts', session_id, sign_off: 'auto' })).task_id);
      await mesh.inNats((nats) => nats.jetstream().publish(`${prefix}.${partitionOf(key, PARTITIONS)}.${key}`, MARKUP));
    }
    ({ page } = await browser.open(api, '#/inbox'));
  });
  afterAll(() => Promise.all([browser.close(), mesh.remove()]));
  afterEach(async () => {
    expect(await page.locator('img[src=x]').count()).toBe(0);
    // Chromium notes each move that a test has refused on purpose.
    expect(browser.faults.filter((fault) => !/(status of 4\d\d|ERR_FAILED).*\/(answer|resume)\)$/.test(fault))).toEqual(
      [],
    );
  });

  const apiOf = async (terms: TokenRequest) =>
    new Api(api.url, (await api.call<IssuedToken>('POST', '/v1/tokens', terms)).token);
  const visit = (route: string, on = page) => on.goto(`${api.url}/#${route}`);
  const button = (name: string, within: BrowserPage | Locator = page) =>
    within.getByRole('button', { name, exact: true });
  const shown = (text: string | RegExp, within: BrowserPage | Locator = page) =>
    within.getByText(text).first().waitFor();
  const rowOf = (text: string, on = page) => on.getByRole('row').filter({ hasText: text }).first();
  const concern = (title: string) =>
    page.getByRole('listitem').filter({ has: page.getByRole('heading', { name: title }) });
  const report = () => api.get<ChannelReport>('/v1/channels');

  async function confirm(name: string) {
    await button(name, page.getByRole('dialog')).click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  }

  describe('the inbox', () => {
    /** Submits a task, and opens the first item that it comes to. */
    async function itemOf(spec: RootSpec, by = api): Promise<Task> {
      const task = await by.submit(spec);
      const route = `/inbox?root_id=${task.root_id}`;
      await until('it has an item', async () => (await api.get<Page<InboxItem>>(`/v1${route}`)).items[0]);
      await visit(route);
      await page.waitForURL((url) => url.hash.includes(`.${task.task_id}.`));
      return task;
    }
    const asking = (...input: object[]) => itemOf({ agent: 'asks', input });
    const resultOf = async (task: Task) => (await api.settled(task)).output?.result;

    test('says that nothing waits', () => shown('Nothing waits for a person'));

    test("makes a form of a schema, shows the mesh's refusal, and keeps markup as text", async () => {
      const properties = {
        team: { enum: [MARKUP, 7] },
        urgency: { type: 'integer', maximum: 5 },
        refund: { type: 'boolean' },
        note: { type: 'string', description: MARKUP },
      };
      const schema = { type: 'object', properties, required: ['team', 'urgency'] };
      const task = await asking({ question: `${MARKUP}\n`.repeat(100), about: MARKUP, schema });
      await page.getByLabel('team').selectOption({ label: '7' });
      await page.getByLabel('urgency').fill('9');
      await page.getByLabel('refund').selectOption({ label: 'No' });
      await button('Send answer').click();
      await shown(/urgency.*5/, page.getByRole('alert'));
      expect(await page.getByRole('group', { name: 'What it is about' }).textContent()).toBe(MARKUP);
      // It scrolls, or it would push the form out of sight.
      expect((await page.getByRole('group', { name: 'Message' }).boundingBox())?.height).toBeLessThan(300);
      expect(await violations(page)).toEqual([]);
      await page.getByLabel('urgency').fill('2');
      await page.keyboard.press('Enter');
      expect(await resultOf(task)).toEqual([{ team: 7, urgency: 2, refund: false }]);
    });

    test('takes JSON for any other schema, and goes from item to item by keyboard', async () => {
      const task = await asking(
        { question: 'Which?', schema: { type: 'array' } },
        { question: 'Publish?', schema: { type: 'boolean' } },
        { question: 'Delete?', schema: { type: 'boolean' } },
      );
      await page.getByLabel('Answer as JSON').fill('[1,');
      await button('Send answer').click();
      await shown('That is not JSON');
      await page.getByLabel('Answer as JSON').fill('[1, "two"]');
      await button('Send answer').click();
      await page.locator('a:focus', { hasText: 'Next item' }).waitFor();
      await page.keyboard.press('Enter');
      const list = page.getByRole('list', { name: 'Items' });
      await list.locator('[aria-current=true]', { hasText: 'Delete?' }).press('ArrowDown');
      await shown('Publish?', page.locator('.inbox-entry'));
      await button('Approve').click();
      await page.getByRole('link', { name: 'Next item' }).click();
      await button('Refuse').click();
      expect(await resultOf(task)).toEqual([[1, 'two'], true, false]);
    });

    test('sends a move again under its key when the answer is lost', async () => {
      const task = await asking({ question: 'Why?' });
      const keys: (string | undefined)[] = [];
      await page.route('**/answer', (route) => {
        keys.push(route.request().headers()['idempotency-key']);
        return keys.length === 1 ? route.abort() : route.continue();
      });
      await page.getByLabel('Answer', { exact: true }).fill('42');
      await button('Send answer').click();
      await shown('The gateway does not answer.', page.getByRole('alert'));
      await button('Send answer').click();
      expect(await resultOf(task)).toEqual(['42']);
      expect(keys).toEqual([expect.stringMatching(/.{16}/), keys[0]]);
      await page.unroute('**/answer');
    });

    test('says so when someone else has settled the item', async () => {
      const other = await apiOf({ user: 'quick' });
      const task = await itemOf({ agent: 'asks', input: [{ question: 'Who?' }] }, other);
      await button('Send answer').waitFor();
      await other.answer(task, 'Me');
      await shown('This has been settled');
      await shown('answer, by quick');
    });

    test('grants a permission', async () => {
      const task = await itemOf({ agent: 'refunds' });
      await button('Grant').click();
      expect((await api.settled(task)).state).toBe('completed');
    });

    test('reworks, accepts and signs off the version that it shows', async () => {
      const task = await itemOf({ agent: 'drafts', reviewer: 'person' });
      const result = page.getByRole('group', { name: 'Result' });
      await shown('First draft', result);
      await button('Rework').click();
      await page.getByLabel('What is wrong?').fill('Shorter');
      const sent = page.waitForRequest('**/rework');
      await confirm('Send back');
      expect((await sent).postDataJSON()).toEqual({ reason: 'Shorter', version: 1 });

      for (const [name, state] of [
        ['Accept', 'completed'],
        ['Sign off', 'archived'],
      ] as const) {
        await page.getByRole('link', { name: 'Next item' }).click();
        await shown('Shorter', result);
        const [accept] = await Promise.all([page.waitForResponse('**/accept'), button(name).click()]);
        expect(accept.request().postDataJSON()).toEqual({ version: 2 });
        expect((await api.task(task)).state).toBe(state);
      }
    });

    test('shows the whole of a result that was too large to hand on', async () => {
      await api.call('PUT', '/v1/teams/tight', { team: { leader: 'submits', context_cap: 4096 } });
      const open_questions = range(1, 500).map((n) => `Doubt ${n}`);
      const task = await itemOf({ team: 'tight', input: { result: 'long '.repeat(2000), open_questions } });
      expect((await api.task(task)).output?.spilled).toHaveLength(2);
      await shown('long long', page.getByRole('group', { name: 'Result' }));
      await shown('Doubt 500');
    });

    test('resumes a halt under a limit that leaves room, or gives it up', async () => {
      const spec = { agent: 'spends', input: 3, stop_conditions: { max_cost: 2 } };
      const task = await itemOf(spec);
      const limit = page.getByLabel('Raise max_cost to');
      await until('a limit is proposed', async () => (await limit.inputValue()) === '4');
      await limit.fill('2.5');
      await button('Resume').click();
      await shown('raise max_cost to at least 3');
      await limit.fill('3');
      await button('Resume').click();
      expect(await api.settled(task)).toMatchObject({ state: 'completed', limits: { max_cost: 3 } });

      const hopeless = await itemOf(spec);
      await button('Give up').click();
      await confirm('Cancel the task');
      expect((await api.task(hopeless)).state).toBe('canceled');
    });

    test('retries a failure', async () => {
      const task = await itemOf({ agent: 'stumbles' });
      await button('Retry').click();
      await shown('This has been settled');
      expect(runsOf(await api.settled(task))).toEqual(['initial:failed', 'retry:submitted']);
    });
  });

  describe('the overview', () => {
    test('charts the tasks that ran, and gives their figures to the keyboard and as a table', async () => {
      const roots = (await api.list()).filter(({ parent_id }) => parent_id === null);
      await until(
        'all are counted',
        async () => (await api.get<Stats>('/v1/stats')).total.tasks.created === roots.length,
      );
      await visit('/overview');
      await button('15m').click();
      await shown('Root tasks per 10s');
      expect(page.url()).toContain('range=15m');
      const chart = page.getByRole('slider', { name: 'Throughput' });
      expect(await chart.getAttribute('aria-valuetext')).toContain(`Whole range: Created ${roots.length},`);
      expect(await page.getByRole('slider', { name: 'Cost' }).getAttribute('aria-valuetext')).toContain('Spent 3');

      // The bars are the only thing of their colour.
      const violet = () =>
        page.evaluate<number>(`(() => {
        const canvas = document.querySelector('[aria-label^=Cost] canvas');
        const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        return data.filter((blue, at) => at % 4 === 2 && blue - data[at - 1] > 80).length;
      })()`);
      await until('the bars are drawn', async () => (await violet()) > 100);
      await chart.press('Home');
      await chart.press('ArrowRight');
      await chart.and(page.locator('[aria-valuenow="1"][aria-valuetext*="Created 0,"]')).waitFor();

      await button('Table').click();
      await page.getByRole('table').waitFor();
      const created = await page.locator('tbody td:nth-child(2)').allTextContents();
      expect(created.reduce((sum, count) => sum + Number(count), 0)).toBe(roots.length);
    });

    test('leads to a flooding session, and to a flooding user, who is suspended and resumed', async () => {
      const [flooder, other] = await Promise.all([apiOf({ user: MARKUP }), apiOf({ user: 'patient' })]);
      const running = await flooder.submit({ agent: 'narrow' });
      await api.reaches(running, 'running');
      const patient = await other.submit({ agent: 'narrow' });
      const flood = await Promise.all(range(1, 12).map(() => flooder.submit({ agent: 'narrow' })));
      const fan = await other.submit({ agent: 'leads', input: range(1, 3).map(() => ({ agent: 'narrow' })) });
      await api.reaches(fan, 'waiting');
      await visit('/overview');
      await page.reload();
      const session = concern('Busiest session').getByRole('link', { name: 'A session of patient has 3 tasks' });
      expect(await session.getAttribute('href')).toContain(`session_id=${fan.session_id}`);
      await concern('Oldest waiting work').locator(`a[href$="${patient.task_id}"]`).waitFor();
      await page.getByRole('slider').first().waitFor();
      expect(await violations(page)).toEqual([]);

      await button('Suspend', concern('Busiest user')).click();
      await page.getByLabel('For how long').selectOption({ label: '1 hour' });
      await confirm('Suspend');
      const [suspension] = (await report()).items[0]?.suspensions ?? [];
      expect(suspension?.key).toEqual({ user: MARKUP });
      expect(Math.round((Date.parse(suspension?.until ?? '') - Date.now()) / 600_000)).toBe(6);
      // It waits in another of their channels.
      flood.push(await flooder.submit({ agent: 'drafts' }));
      await page.reload();
      await shown('Suspended. 92% of the new tasks that wait. Next is patient, with 1.');
      await page.getByRole('link', { name: `${MARKUP} has 13 tasks waiting` }).click();
      await page
        .locator(`a[href*="${flood[0]?.task_id ?? ''}"]`)
        .first()
        .waitFor();
      expect(await page.locator(`a[href*="${patient.task_id}"]`).count()).toBe(0);

      await visit('/channels?by=oldest');
      await shown('Suspended', rowOf(MARKUP));
      expect(await page.locator('tbody tr').first().textContent()).toContain('patient');
      expect(await violations(page)).toEqual([]);
      await page.setViewportSize({ width: 360, height: 700 });
      const { x = NaN, width = NaN } = (await button('Resume', rowOf(MARKUP)).boundingBox()) ?? {};
      expect(x + width).toBeLessThan(360);
      await page.setViewportSize({ width: 1280, height: 720 });
      await Promise.all([running, patient, fan, ...flood].map((task) => mesh.open(task)));
      await Promise.all([api.settled(patient), api.settled(fan)]);
      expect((await report()).items[0]?.backlog).toBe(13);
      await button('Resume', rowOf(MARKUP)).click();
      await confirm('Resume');
      for (const task of flood) expect((await api.settled(task)).state).toBe('completed');
    });

    test('leads to dead letters, which are replayed and discarded', async () => {
      const letters = async () => (await api.get<Page<DeadLetter>>('/v1/channels/dead-letters')).items;
      const [first, second] = await until('both are given up', async () => (await letters()).length === 2 && letters());
      await visit('/overview');
      await concern('Dead letters').getByRole('link', { name: '2 commands given up' }).click();
      const letter = (id = '') =>
        page.getByRole('listitem').filter({ has: page.getByText(`Letter ${id}`, { exact: true }) });
      await letter(first?.id).getByText('The command').click();
      await shown(MARKUP, letter(first?.id).getByRole('group', { name: 'Command' }));
      expect(await violations(page)).toEqual([]);
      await button('Discard', letter(second?.id)).click();
      await confirm('Discard');
      await button('Replay', letter(first?.id)).click();
      await confirm('Replay');
      // It is still unreadable, so it comes back.
      const back = await until('it is given up again', async () => (await letters()).at(0) && letters());
      expect(back).toMatchObject([{ key: first?.key }]);
      expect(back[0]?.id).not.toBe(first?.id);
    });

    test('leads to the work of an agent with no worker', async () => {
      await (await mesh.worker(['twin'])).stop();
      const task = await api.submit({ agent: 'twin' });
      await visit('/overview');
      await concern('Agents with no worker').getByRole('link', { name: 'twin has 1 task waiting' }).click();
      await page.waitForURL(/#\/tasks\?/);
      await page.locator(`a[href*="${task.task_id}"]`).first().waitFor();
    });
  });

  describe('the agents', () => {
    test('show their load, workers, findings and refusals', async () => {
      const task = await api.submit({ agent: 'narrow' });
      await Promise.all(range(1, 3).map(() => api.run({ agent: 'declines', input: MARKUP })));
      await visit('/agents');
      await shown('1 of 1', rowOf('narrow'));
      await shown('Offline', rowOf('twin'));
      await page.getByRole('tab', { name: 'Workers' }).click();
      await shown((await report()).items[1]?.consumers[0] ?? 'no worker', rowOf('narrow'));
      await mesh.open(task);

      await page.getByRole('tab', { name: 'Refusals' }).click();
      await rowOf(MARKUP).getByRole('link', { name: 'declines' }).click();
      await shown('It refused 3 offers');
      await shown(MARKUP, page.getByRole('region', { name: 'Capabilities' }));
      expect(await violations(page)).toEqual([]);
    });

    test('go into maintenance and out of it', async () => {
      const listing = async () => (await api.get<Page<AgentListing>>('/v1/agents?agent=declines')).items[0];
      await visit('/agents/declines');
      await button('Start maintenance').click();
      await page.getByLabel('Reason (optional)').fill('New prompt');
      await confirm('Start maintenance');
      expect(await listing()).toMatchObject({ availability: 'maintenance', maintenance: 'New prompt' });
      await button('End maintenance').click();
      await confirm('End maintenance');
      expect((await listing())?.availability).toBe('online');
    });
  });

  test('a viewer is offered no change, and a user only what is theirs', async () => {
    const [viewer, user] = await Promise.all([apiOf({ user: 'watcher', role: 'viewer' }), apiOf({ user: 'ann' })]);
    await user.reaches(await user.submit({ agent: 'asks', input: [{ question: 'For Ann' }] }), 'input_required');
    await api.call('POST', '/v1/channels/suspend', { key: { user: 'held' } });
    const changes = /^(Send answer|Suspend|Resume|Replay|Discard|Start maintenance)/;
    const { page: watching } = await browser.open(viewer);
    for (const [route, text] of [
      ['/overview', 'admin has 1 task waiting'],
      ['/inbox', 'Only ann or an administrator can settle this'],
      ['/channels', 'When it is resumed'],
      ['/channels?tab=dead-letters', 'Given up'],
      ['/agents/narrow', 'Last seen'],
    ] as const) {
      await visit(route, watching);
      await shown(text, watching);
      expect([route, await watching.getByRole('button', { name: changes }).count()]).toEqual([route, 0]);
    }
    await watching.close();

    const { page: own } = await browser.open(user, '#/inbox');
    await button('Send answer', own).waitFor();
    expect(await own.getByRole('list', { name: 'Items' }).getByRole('link').count()).toBe(1);
    await visit('/agents/declines', own);
    await shown('No refusals in the last week', own);
    const pages = await own.getByRole('navigation', { name: 'Pages' }).getByRole('link').allTextContents();
    expect(pages.join(' ')).toMatch(/^Tasks\s+Inbox[\s\d]+Agents\s*$/);
  });
});
