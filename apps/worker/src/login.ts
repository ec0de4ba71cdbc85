import { randomBytes } from 'node:crypto';
import { serversIn } from '#channels';
import {
  fingerprintOf,
  HOW_TO_GET_A_TOKEN,
  LOCAL_WORKER,
  NO_TOKEN,
  TOKEN_PREFIX,
  UP_WORKER,
  workerName,
} from '#contracts';
import type { Login } from '#service';

const isToken = (text?: string): boolean => text?.startsWith(TOKEN_PREFIX) ?? false;

/** A worker's name, and its login: its token if it has one, and otherwise whatever the URL has. */
export function loginOf(url: string, given?: string): { name: string; login?: Login } {
  const inUrl = serversIn(url, 'HANDBRAIN_NATS_URL');
  if (inUrl.user === UP_WORKER) return { name: UP_WORKER };
  const secret = randomBytes(16).toString('hex');
  const token = [inUrl.token, inUrl.pass, given?.trim()].find(isToken);
  if (token) {
    const { token_id } = fingerprintOf(token);
    const refused = `it refuses this worker's token (${token_id}), which is unknown, revoked or expired. ${HOW_TO_GET_A_TOKEN} If the token is in force, check that NATS has the configuration from "handbrain nats-config".`;
    return { name: workerName(token_id, secret), login: { user: secret, pass: token, refused } };
  }
  const name = workerName(NO_TOKEN, secret);
  if (inUrl.user === LOCAL_WORKER)
    return {
      name,
      login: { user: secret, pass: inUrl.pass, refused: 'it is not the NATS that this data folder names.' },
    };
  if (inUrl.token ?? inUrl.user) return { name };
  const lack = given === undefined ? 'HANDBRAIN_TOKEN is not set' : "HANDBRAIN_TOKEN is not a worker's token";
  return { name, login: { refused: `it needs a login, and ${lack}. ${HOW_TO_GET_A_TOKEN}` } };
}
