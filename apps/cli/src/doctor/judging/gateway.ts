import type { GatewayFacts } from '../facts/gateway.js';
import { fault, ok, said, unchecked, type Finding } from '../finding.js';
import { judgeCertificate, judgeExpiry } from './credentials.js';

const NEW_TOKEN = 'Set HANDBRAIN_TOKEN to the gateway\'s own, or to a new one from "handbrain token".';
export const START_A_RUNTIME =
  'Start a runtime with "handbrain serve runtime", or read its log. A dead one is replaced after a lease.';

function judgeToken({ me }: GatewayFacts, now: number): Finding {
  if (!me) return unchecked('credentials', 'No token was tried on the gateway.', 'Set HANDBRAIN_TOKEN.');
  if ('fault' in me || (me.status !== 200 && me.status !== 401))
    return unchecked('credentials', 'The gateway could not judge the token.', 'Try again once the mesh is ready.');
  if (me.status === 401) return fault('credentials', 'The gateway refuses the token.', NEW_TOKEN);
  const { role, expires_at } = me.body;
  return expires_at
    ? judgeExpiry('The token', expires_at, now, NEW_TOKEN)
    : ok('credentials', `The gateway takes the token, with the role ${String(role)}.`);
}

function judgeReadiness({ ready }: GatewayFacts): Finding {
  if (!('fault' in ready) && ready.status === 200) return ok('partitions', 'Every partition has an owner.');
  const why = 'fault' in ready ? ready.fault : (ready.body.detail ?? `HTTP ${ready.status}`);
  const message = `The mesh takes no work: ${said(why)}.`;
  return why.includes('partitions')
    ? fault('partitions', message, START_A_RUNTIME)
    : fault('connections', message, "Start NATS, Redis and the state service, or read state's log.");
}

export function judgeGateway(facts: GatewayFacts, now: number): Finding[] {
  const { origin, health } = facts;
  if ('fault' in health) {
    const remedy = /certificate/i.test(health.fault)
      ? "Renew the gateway's certificate, or name its authority with HANDBRAIN_CA."
      : 'Start the gateway, or correct HANDBRAIN_URL.';
    return [fault('connections', `The gateway at ${origin} cannot be reached: ${said(health.fault)}.`, remedy)];
  }
  if (health.body.status !== 'ok') {
    const message = `${origin} does not answer as a gateway (HTTP ${health.status}).`;
    return [fault('connections', message, 'Start the gateway, or correct HANDBRAIN_URL.')];
  }
  return [
    ok('connections', `The gateway at ${origin} answers.`),
    judgeReadiness(facts),
    judgeToken(facts, now),
    ...judgeCertificate(`of ${origin}`, health.certificateEnds, now),
  ];
}
