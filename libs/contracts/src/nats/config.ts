import { createHmac, hash } from 'node:crypto';
import { LOCAL_WORKER, UP_WORKER } from '../wire/workers.js';
import { issuerOf } from './issuer.js';
import { SERVICE_PERMISSIONS, workerPermissions, type Permissions } from './permissions.js';

type Service = keyof typeof SERVICE_PERMISSIONS;
export type NatsUser = Service | typeof UP_WORKER;

export const NATS_SERVICES = Object.keys(SERVICE_PERMISSIONS) as Service[];

/** How many seconds NATS waits for state's answer about a login. */
const CALLOUT_TIMEOUT = 2;

/** NATS would otherwise go on giving requests to a frozen service, or to a frozen server of its cluster, for minutes. */
export const NATS_PINGS = 'ping_interval: "1s"\nping_max: 3\n';

/** A service may subscribe to it, and nobody publishes there. So it can tell whether NATS has this version's permissions. */
export const CONFIG_MARK = `hb.config.${hash('sha256', JSON.stringify(SERVICE_PERMISSIONS)).slice(0, 16)}`;

function permissionsOf(user: NatsUser): Permissions {
  if (user === UP_WORKER) return workerPermissions(user);
  const { publish, subscribe } = SERVICE_PERMISSIONS[user];
  return { publish, subscribe: { allow: [...subscribe.allow, CONFIG_MARK] } };
}

/** Each user's password derives from the operator's, and tells nothing of it or of the others. */
function passwordOf(user: string, operatorPassword: string): string {
  return createHmac('sha256', operatorPassword).update(user).digest('hex').slice(0, 48);
}

/** State checks it, so it derives from state's. */
export const localPasswordOf = (statePassword: string): string => passwordOf(LOCAL_WORKER, statePassword);

/** The operator's URL, with another user's login in it. Of a list, the first URL has the login. */
export function urlFor(user: NatsUser | typeof LOCAL_WORKER, operatorUrl: string): string {
  const [first = '', ...rest] = operatorUrl.split(',');
  const url = new URL(first);
  const password = decodeURIComponent(url.password);
  url.password = user === LOCAL_WORKER ? localPasswordOf(passwordOf('state', password)) : passwordOf(user, password);
  url.username = user;
  return [url.href, ...rest.map((other) => `${new URL(other).protocol}//${new URL(other).host}`)].join();
}

/** The `authorization` block of a NATS server: the operator, the users named, and state's say on every other login. */
export function natsConfig(operator: { user: string; password: string }, others: NatsUser[] = NATS_SERVICES): string {
  const users = [
    operator,
    ...others.map((user) => ({
      user,
      password: passwordOf(user, operator.password),
      permissions: permissionsOf(user),
    })),
  ];
  const auth_callout = {
    issuer: issuerOf(passwordOf('state', operator.password)).getPublicKey(),
    auth_users: users.map(({ user }) => user),
  };
  return `authorization: ${JSON.stringify({ timeout: CALLOUT_TIMEOUT, users, auth_callout }, null, 2)}\n`;
}
