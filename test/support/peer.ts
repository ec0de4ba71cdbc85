import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { connect, PermissionViolationError, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { fingerprintOf, MESSAGE_FORMAT, subjects, workerName } from '#contracts';

export interface Answer<T = unknown> {
  response?: T;
  err?: { code: string; message: string };
}

/** A bare connection to NATS, so that nothing in the worker's own code can stand in for a check of the mesh. */
export class Peer {
  private denials = 0;

  private constructor(
    readonly nats: NatsConnection,
    readonly name: string,
  ) {
    void (async () => {
      for await (const status of nats.status()) {
        if (status.type === 'error' && status.error instanceof PermissionViolationError) this.denials += 1;
      }
    })();
  }

  static withToken(port: number, token: string, secret: string = randomUUID()): Promise<Peer> {
    return Peer.open(`127.0.0.1:${port}`, secret, token, workerName(fingerprintOf(token).token_id, secret));
  }

  static withUrl(url: string): Promise<Peer> {
    const { host, username, password } = new URL(url);
    return Peer.open(host, username, password, username);
  }

  static async open(servers: string, user: string, pass: string, name: string): Promise<Peer> {
    return new Peer(
      await connect({ servers, user, pass, inboxPrefix: subjects.replies(name), reconnect: false }),
      name,
    );
  }

  /** Which of the subjects the server lets it use. */
  async allowed(verb: 'publish' | 'subscribe', ...candidates: string[]): Promise<string[]> {
    const allowed = [];
    for (const subject of candidates) {
      const before = this.denials;
      if (verb === 'publish') this.nats.publish(subject);
      else this.nats.subscribe(subject, { callback: () => undefined }).unsubscribe();
      await this.nats.flush();
      await nextTurn();
      if (this.denials === before) allowed.push(subject);
    }
    return allowed;
  }

  async ask<T>(subject: string, data: unknown): Promise<Answer<T>> {
    return (await this.nats.request(subject, envelope(data), { timeout: 30_000 })).json();
  }

  /** Gathers what comes on a subject, by default a new one of its own. */
  async listen(subject = `${subjects.replies(this.name)}.${randomUUID()}`): Promise<{ subject: string; heard: Msg[] }> {
    const heard: Msg[] = [];
    this.nats.subscribe(subject, { callback: (_, message) => void heard.push(message) });
    await this.nats.flush();
    return { subject, heard };
  }
}

export const envelope = (data: unknown): string => JSON.stringify({ format: MESSAGE_FORMAT, id: '1', data });
