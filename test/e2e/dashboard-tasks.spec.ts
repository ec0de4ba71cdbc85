import { readFile } from 'node:fs/promises';
import { afterAll, afterEach, beforeAll, expect, it } from '@jest/globals';
import type { Locator, Page, Route } from 'playwright-core';
import { streams, type IssuedToken, type SignInCode, type Task, type TokenRequest } from '#contracts';
import { Api } from '../support/api.js';
import { violations } from '../support/axe.js';
import { Browser, describeInBrowser } from '../support/browser.js';
import { Mesh } from '../support/mesh.js';
import { until } from '../support/up.js';

const WIDE = { viewport: { width: 1400, height: 900 } };

describeInBrowser("the dashboard's sign-in and tasks", () => {
  const mesh = new Mesh();
  let browser: Browser;
  let page: Page;
  let faults: string[];

  const issue = (request: TokenRequest) => mesh.api.call<IssuedToken>('POST', '/v1/tokens', request);
  const show = (route: string) => page.goto(`${mesh.api.url}/#${route}`);
  const showTask = ({ task_id }: Task, query = '') => show(`/tasks/${task_id}${query}`);
  const button = (name: string, on = page) => on.getByRole('button', { name, exact: true });
  const tab = (name: string) => page.getByRole('tab', { name }).click();
  const panel = () => page.getByRole('tabpanel');
  const row = (name: string) => page.getByRole('treeitem', { name: new RegExp(`^${name} `) });
  const shows = (place: Locator, text: string | RegExp) => place.filter({ hasText: text }).waitFor();
  const stateIs = (state: string) => shows(page.locator('h1 + .badge'), state);
  const lists = (...goals: string[]) =>
    until(
      `the list is ${goals.join()}`,
      async () => (await page.locator('.summary .muted').allTextContents()).join() === goals.join(),
    );

  async function signIn(on: Page, token: string) {
    await on.getByLabel('Token').fill(token);
    await on.keyboard.press('Enter');
  }

  /** The browser logs each request that fails, also where a test means it to. */
  function excuse(from: string[], pattern: RegExp) {
    expect(from.splice(0).filter((fault) => !pattern.test(fault))).toEqual([]);
  }

  beforeAll(async () => {
    [browser] = await Promise.all([Browser.launch(), mesh.start('dashboard')]);
  });
  afterEach(() => expect(browser.faults).toEqual([]));
  afterAll(() => Promise.all([browser.close(), mesh.remove()]));

  it('signs in by a link, which leaves the address, and says that there is no task yet', async () => {
    const { code } = await mesh.api.call<SignInCode>('POST', '/v1/sign-in/codes');
    ({ page, faults } = await browser.visit(`${mesh.api.url}/#code=${code}`, WIDE));
    await page.getByRole('link', { name: 'Tasks', exact: true }).click();
    await page.getByText('No tasks yet').waitFor();
    await page.goBack();
    expect(page.url()).toBe(`${mesh.api.url}/#/`);

    const second = await browser.visit(`${mesh.api.url}/#code=${code}`);
    await shows(second.page.getByRole('alert'), /code|link/);
    expect(await violations(second.page)).toEqual([]);
    excuse(second.faults, /401/);
    await second.page.close();
  });

  it('finds tasks by words, owner and state, and keeps that in the address', async () => {
    const nightly = new Api(mesh.api.url, (await issue({ user: 'nightly' })).token);
    await mesh.api.run({ agent: 'echo', goal: 'Weigh the parcel' });
    await nightly.run({ agent: 'echo', goal: 'Label the parcel' });
    await nightly.reaches(await nightly.submit({ agent: 'asker', input: 'Ship it?' }), 'input_required');
    await show('/tasks');
    await shows(page.getByRole('status'), '3 tasks');
    expect(await violations(page)).toEqual([]);

    // Short pages with a cursor, as a search through very many tasks gives.
    await page.route(/summaries/, (route) =>
      route.continue({
        url: route
          .request()
          .url()
          .replace(/limit=\d+/, 'limit=1'),
      }),
    );
    await page.keyboard.press('/');
    await page.keyboard.type('PARCEL');
    await page.waitForURL(/q=PARCEL$/);
    await lists('Label the parcel', 'Weigh the parcel');
    await page.unroute(/summaries/);
    await page.getByRole('link', { name: 'nightly' }).click();
    await lists('Label the parcel');
    expect(new URL(page.url()).hash).toBe('#/tasks?q=PARCEL&owner=nightly');
    await page.getByRole('link', { name: 'Open', exact: true }).click();
    await button('Clear the filters').click();
    const stuck = await page.getByRole('link', { name: 'Stuck' }).getAttribute('href');
    await page.goto(`${mesh.api.url}/${String(stuck).replace('idle_for=5m', 'idle_for=1ms')}`);
    await shows(page.getByRole('status'), '1 task');
    await shows(page.getByRole('row'), 'Input required');
  });

  it('shows that a page is loading, then why it failed, and recovers', async () => {
    await show('/agents');
    await page.getByRole('heading', { name: 'Agents' }).waitFor();
    const held = new Promise<Route>((resolve) => void page.route(/owner=nightly/, resolve, { times: 1 }));
    await show('/tasks?owner=nightly');
    await page.getByRole('status', { name: 'Loading' }).waitFor();
    await (await held).fulfill({ status: 403, json: { detail: 'Not today' } });
    await shows(page.getByRole('alert'), 'Not today');
    await button('Try again').click();
    await shows(page.getByRole('status'), '2 tasks');
    excuse(faults, /403/);
  });

  it('draws a tree as it grows, says why it waits, and lets the reader settle that', async () => {
    await mesh.api.call('PUT', '/v1/policy', { policy: { teams: [{ name: 'support', deny: ['tool:shell'] }] } });
    const task = await mesh.api.submit({ agent: 'editor', stop_conditions: { max_cost: 4 } });
    await mesh.api.reaches(task, 'running');
    await showTask(await mesh.api.submit({ agent: 'echo', session_id: task.session_id }));
    const why = page.getByRole('region', { name: 'Why is it waiting?' });
    await why.getByRole('link', { name: 'The task ahead' }).click();
    await shows(why, 'It is running');
    await shows(row('editor'), 'Running');
    await mesh.open(task, 'draft');
    await shows(row('approval'), 'Input required');
    await shows(why, 'Print it?');
    await shows(page.locator('.usage'), 'Cost1.5 of 4');
    expect(await row('draft').locator('.run').count()).toBe(2);

    await row('draft').click();
    await shows(
      panel(),
      /busy-writer declined.*My desk is full.*Run 1.*Cost 0.75Policy version 1.*Version 1 sent back.*Make it shorter.*Run 2.*Version 2 accepted/,
    );
    expect(await violations(page)).toEqual([]);
    await panel().getByRole('link', { name: 'Version 1' }).click();
    await shows(panel(), 'Long and winding');
    await page.reload();
    await shows(panel(), 'Long and winding');
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.locator('main:focus').waitFor();
    await page.getByRole('tab', { name: 'Result' }).press('ArrowRight');
    await shows(panel(), 'No output');

    await button('Approve').click();
    await stateIs('Completed');
    await shows(row('approval'), 'Accepted');
  });

  it('keeps few rows of a large tree in the page, and walks it by keyboard', async () => {
    const task = await mesh.api.submit({ agent: 'fan', input: 1998 });
    await mesh.api.reaches(task, 'waiting');
    await showTask(task);
    await page.getByText('2,000 tasks, 2,000 open').waitFor();
    const press = async (key: string, name: string) => {
      await page.getByRole('tree').press(key);
      await row(name).and(page.locator('[aria-selected=true]')).waitFor();
    };
    await press('ArrowRight', 'first');
    await press('ArrowDown', 'part-1');
    await press('End', 'part-1998');
    await row('part-1997').waitFor();
    await shows(page.getByRole('region', { name: 'Selected task' }).getByRole('heading'), 'part-1998');
    expect(await page.getByRole('treeitem').count()).toBeLessThan(50);
    await press('ArrowLeft', 'fan');
    await press('ArrowLeft', 'fan');
    await until('it is collapsed', async () => (await page.getByRole('treeitem').count()) === 1);
    await press('ArrowRight', 'fan');
    await page.getByRole('searchbox').fill('part-1234');
    await row('part-1234').waitFor();
    expect(await page.getByRole('treeitem').count()).toBe(2);

    await show(`/tasks?root_id=${task.root_id}&order=oldest`);
    await button('Next page').click();
    await shows(page.getByRole('row').nth(1), 'part-49');
  });

  it('retries and cancels, once that is confirmed', async () => {
    await showTask(await mesh.api.run({ agent: 'fragile', stop_conditions: { max_retries: 0 } }));
    await shows(panel(), 'The first try breaks');
    await button('Retry').first().click();
    await button('Retry the task').click();
    await stateIs('Completed');

    const task = await mesh.api.submit({ agent: 'asker', input: 'Go on?' });
    await showTask(task);
    await stateIs('Input required');
    await button('Cancel').press('Enter');
    await page.getByRole('dialog').press('Escape');
    await button('Cancel').and(page.locator(':focus')).press('Enter');
    expect((await mesh.api.task(task)).state).toBe('input_required');
    await button('Cancel the task').press('Enter');
    await stateIs('Canceled');
  });

  it('shows whatever an agent wrote as text, and only downloads its artifacts', async () => {
    const text = '<img src=x onerror=alert(1)><a href=javascript:alert(1)>a<script>alert(1)';
    const staysText = async (place: Locator, times: number) => {
      await place
        .getByText(text)
        .nth(times - 1)
        .waitFor({ state: 'attached' });
      expect(await page.locator('main :is(img, script, iframe, [href^=javascript])').count()).toBe(0);
    };
    const task = await mesh.api.submit({ agent: 'vandal', input: text, goal: text, session_id: text });
    await mesh.api.reaches(task, 'input_required');
    await show(`/tasks?root_id=${task.root_id}&state=accepted`);
    await staysText(page.getByRole('table'), 2);
    await showTask(task);
    await staysText(page.getByRole('region', { name: 'Why is it waiting?' }), 4);
    await staysText(page.getByRole('tree'), 1);
    await page.getByRole('treeitem').last().click();
    await staysText(panel(), 3);
    for (const [name, times] of Object.entries({ Terms: 3, Result: 4, Output: 4, Artifacts: 2 })) {
      await tab(name);
      await staysText(panel(), times);
    }
    const [download] = await Promise.all([page.waitForEvent('download'), panel().getByRole('button').first().click()]);
    expect(await readFile(await download.path(), 'utf8')).toBe(text);

    await page.setViewportSize({ width: 360, height: 700 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    await page.setViewportSize(WIDE.viewport);
  });

  it('keeps a shared link through signing in and a revoked token, and gives each role only its own', async () => {
    const task = await mesh.api.reaches(await mesh.api.submit({ agent: 'asker', input: 'Pay it?' }), 'input_required');
    const link = `${mesh.api.url}/#/tasks/${task.task_id}?tab=terms`;
    const { page: guest, faults: own } = await browser.visit(link);
    const urls: string[] = [];
    guest.on('request', (request) => urls.push(request.url()));
    await signIn(guest, 'not-a-token');
    await shows(guest.getByRole('alert'), 'does not know this token');

    const viewer = await issue({ user: 'auditor', role: 'viewer' });
    await signIn(guest, viewer.token);
    await shows(guest.getByRole('tabpanel', { name: 'Terms' }), 'Pay it?');
    await shows(guest.getByRole('region', { name: 'Why is it waiting?' }), 'Pay it?');
    expect(await button('Cancel', guest).or(button('Approve', guest)).count()).toBe(0);

    await until('it follows the tree', () => urls.some((url) => url.includes('/events')));
    expect(urls.join()).not.toContain(viewer.token);

    await mesh.api.call('DELETE', `/v1/tokens/${viewer.token_id}`);
    await shows(guest.getByRole('alert'), 'no longer valid');
    await signIn(guest, (await issue({ user: 'stranger' })).token);
    await shows(guest.getByRole('alert'), 'This could not be loaded');
    expect(guest.url()).toBe(link);
    expect(
      await guest
        .getByText('Pay it?')
        .or(guest.getByRole('link', { name: 'Channels' }))
        .count(),
    ).toBe(0);

    await button('Dark theme', guest).click();
    await button('Sign out', guest).click();
    await guest.reload();
    await guest.getByLabel('Token').waitFor();
    expect(await guest.evaluate(() => getComputedStyle(document.documentElement).colorScheme)).toBe('dark');
    excuse(own, /40[14]/);
    await guest.close();
  });

  it('resumes after a restart of the gateway or a hidden tab with nothing lost or doubled, and marks output that is gone', async () => {
    const { api } = mesh;
    const task = await api.submit({ agent: 'talker', input: ['before', 'during', 'after'] });
    await showTask(task, '?tab=output');
    const said = page.getByRole('log').locator('pre');
    const hide = (value: boolean) =>
      page.evaluate((value) => {
        Object.defineProperty(document, 'hidden', { value, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'));
      }, value);
    await shows(said, 'before');

    await mesh.gateway.stop('SIGKILL');
    await page.getByText('Reconnecting').waitFor();
    await mesh.open(task, 'before');
    await mesh.marked(task, 'during');
    mesh.gateway = await mesh.serve('gateway', { HANDBRAIN_PORT: new URL(api.url).port });
    await shows(said, 'during');
    await Promise.all([page.waitForEvent('requestfailed', (request) => request.url().includes('/events')), hide(true)]);
    await hide(false);
    await Promise.all([mesh.open(task, 'during'), mesh.open(task, 'after')]);
    await shows(row('talker'), 'Completed');
    await shows(panel(), 'Ended');
    await shows(said, 'after');
    expect(await said.allTextContents()).toEqual(['before\nduring\nafter\n']);
    await page.getByText('Connected').waitFor();
    excuse(faults, /net::ERR_/);

    await mesh.inNats((manager) => manager.streams.purge(streams.output.name));
    await page.reload();
    await shows(page.getByRole('log'), 'has expired or was lost');
  });
});
