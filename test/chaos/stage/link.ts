import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

const HOST = '127.0.0.1';

/** The way from one party to its servers: a TCP proxy on loopback for each, which fail together. */
export class Link {
  private readonly servers: ReturnType<typeof createServer>[] = [];
  private readonly sockets = new Set<Socket>();
  /** What a black hole has kept from happening. */
  private held?: (() => void)[];

  /** Gives the port that leads to `target`, which is undefined while there is nobody. */
  async to(target: () => number | undefined, rewrite = (reply: Buffer) => reply): Promise<number> {
    const server = createServer({ noDelay: true }, (client) => {
      this.adopt(client);
      this.pass(() => this.relay(client, target(), rewrite));
    });
    this.servers.push(server);
    await once(server.listen(0, HOST), 'listening');
    return (server.address() as AddressInfo).port;
  }

  /** Gives how many sockets it has cut. */
  reset(): number {
    const open = [...this.sockets].filter(({ readyState }) => readyState === 'open');
    for (const socket of open) socket.resetAndDestroy();
    return open.length;
  }

  /** From now on nothing arrives, not even the end of a connection. */
  swallow(): void {
    this.held = [];
  }

  /** As TCP does once packets flow again, it delivers what was held up. Gives how many pieces those were. */
  mend(): number {
    const held = this.held ?? [];
    this.held = undefined;
    for (const happen of held) happen();
    return held.length;
  }

  close(): void {
    for (const server of this.servers) server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private pass(happen: () => void): void {
    if (this.held) this.held.push(happen);
    else happen();
  }

  private adopt(socket: Socket): Socket {
    this.sockets.add(socket);
    return socket.on('error', () => undefined).on('close', () => this.sockets.delete(socket));
  }

  private relay(client: Socket, port: number | undefined, rewrite: (reply: Buffer) => Buffer): void {
    if (port === undefined || client.destroyed) {
      client.destroy();
      return;
    }
    const upstream = this.adopt(connect({ port, host: HOST, noDelay: true }));
    client.on('data', (chunk: Buffer) => this.pass(() => upstream.write(chunk)));
    upstream.on('data', (chunk: Buffer) => this.pass(() => client.write(rewrite(chunk))));
    client.on('close', () => this.pass(() => upstream.destroySoon()));
    upstream.on('close', () => this.pass(() => client.destroySoon()));
  }
}
