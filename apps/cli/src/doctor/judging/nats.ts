import type { JetStreamFacts, NatsFacts, NatsServer } from '../facts/nats.js';
import { fault, ok, said, size, unchecked, warning, type Finding } from '../finding.js';
import { judgeCertificate } from './credentials.js';
import { judgeVersion } from './versions.js';

const LEAST_PAYLOAD = 2 ** 20;
/** Under load a sound replica is always a few messages behind. */
const MOST_LAG = 1000;
const CONFIGURE = 'Give it the output of "handbrain nats-config", and restart it.';
const AS_OPERATOR = "Set HANDBRAIN_NATS_URL to the operator's URL.";

function judgeSilence({ address, fault: why = '' }: NatsServer): Finding {
  if (/refuses|authoriz|authentication/i.test(why)) {
    const remedy =
      'Put a login from "handbrain nats-config --urls" in HANDBRAIN_NATS_URL. A worker needs a token that is in force, and state to be running.';
    return fault('credentials', `NATS at ${address} refuses the login.`, remedy);
  }
  if (why.includes('TLS'))
    return fault('connections', why, 'Correct those settings, or renew the certificate that has expired.');
  const remedy = 'Start it, or correct HANDBRAIN_NATS_URL.';
  return fault('connections', `NATS at ${address} cannot be reached: ${said(why)}.`, remedy);
}

function judgeLogins(who: string, { isOpen, config }: NatsServer): Finding {
  if (isOpen) return fault('credentials', `${who} lets anyone in.`, CONFIGURE);
  if (config === 'current') return ok('credentials', `${who} has the logins of this version's nats-config.`);
  if (config === 'other') return fault('credentials', `${who} has another version's nats-config.`, CONFIGURE);
  if (config === 'absent')
    return warning('credentials', `${who} lacks the services' logins, so nothing is confined.`, CONFIGURE);
  return unchecked('credentials', `${who} takes the login, but did not show its configuration.`, AS_OPERATOR);
}

function judgeServer(server: NatsServer, now: number): Finding[] {
  const { address, info } = server;
  if (!info) return [judgeSilence(server)];
  const who = `NATS at ${address}`;
  const findings = [
    ok('connections', `${who} answers.`),
    judgeVersion('NATS', info.version, who),
    judgeLogins(who, server),
    ...judgeCertificate(`of ${who}`, server.certificateEnds, now),
  ];
  if (!info.jetstream) findings.push(fault('versions', `${who} runs without JetStream.`, 'Start it with --jetstream.'));
  if (info.max_payload < LEAST_PAYLOAD) {
    const message = `${who} takes messages of only ${info.max_payload} bytes.`;
    findings.push(fault('versions', message, 'Set max_payload to 1MB or more in its configuration, and restart it.'));
  }
  return findings;
}

function judgeStream({ name, replicas, cluster }: JetStreamFacts['streams'][number]): Finding[] {
  const revive = "Start the servers that are down, and check the cluster's routes.";
  if (!cluster?.leader) return [fault('replicas', `The stream ${name} has no leader.`, revive)];
  if (replicas < 3) {
    const remedy = 'If it has three or more, set HANDBRAIN_NATS_REPLICAS=3 for each runtime, and restart them.';
    return [warning('replicas', `The stream ${name} is on only ${replicas} of the cluster's servers.`, remedy)];
  }
  return (cluster.replicas ?? []).flatMap(({ name: peer, offline, current, lag = 0 }) => {
    if (offline) return warning('replicas', `The stream ${name} has its replica on ${peer} offline.`, revive);
    if (current || (lag > 0 && lag < MOST_LAG)) return [];
    const remedy = `If it does not catch up, check that ${peer} runs, and its disk and network.`;
    return warning('replicas', `The stream ${name} has its replica on ${peer} out of step.`, remedy);
  });
}

function judgeStreams({ streams }: JetStreamFacts): Finding[] {
  if (streams.length === 0) return [unchecked('replicas', 'NATS has no streams yet.', 'Start a runtime.')];
  const findings = streams.flatMap(judgeStream);
  return findings.length > 0 ? findings : [ok('replicas', `${streams.length} streams have all their replicas.`)];
}

function judgeStorage({ storage }: JetStreamFacts): Finding {
  if (!storage) return unchecked('disk', "This login may not see JetStream's storage.", AS_OPERATOR);
  const { used, limit } = storage;
  if (limit < 0) {
    const message = `JetStream stores ${size(used)}. NATS does not tell a client the server's own limit.`;
    return unchecked('disk', message, "Compare storage with max_storage in /jsz, on the server's monitoring port.");
  }
  const message = `JetStream stores ${size(used)} of its account's ${size(limit)}.`;
  const remedy = "Raise the account's max_file, or lower HANDBRAIN_OUTPUT_MEGABYTES.";
  if (used >= 0.95 * limit) return fault('disk', message, remedy);
  return used >= 0.8 * limit ? warning('disk', message, remedy) : ok('disk', message);
}

function judgeJetStream({ login, servers, jetstream }: NatsFacts): Finding[] {
  if (!servers.some(({ info }) => info?.jetstream)) return [];
  if (jetstream && 'fault' in jetstream) {
    const remedy = 'A cluster needs most of its servers. Start those that are down, and read their logs.';
    return [fault('replicas', `JetStream does not answer: ${said(jetstream.fault)}.`, remedy)];
  }
  const disk = judgeStorage(jetstream ?? { streams: [] });
  if (!servers.some(({ info }) => info?.cluster))
    return [disk, ok('replicas', 'NATS is one server. What it loses is offered again from Redis.')];
  if (jetstream) return [disk, ...judgeStreams(jetstream)];
  return [disk, unchecked('replicas', `The login of ${login} may not see the streams.`, AS_OPERATOR)];
}

export const judgeNats = (facts: NatsFacts, now: number): Finding[] => [
  ...facts.servers.flatMap((server) => judgeServer(server, now)),
  ...judgeJetStream(facts),
];
