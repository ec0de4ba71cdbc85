import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

type Attributes = Record<string, string | number | undefined>;

export interface Span {
  trace: string;
  id: string;
  /** Empty for a root. */
  parent: string;
  state: string;
  name: string;
  kind?: string;
  failed: boolean;
  attributes: Attributes;
  resource: Attributes;
  links: { trace: string; id: string; attributes: Attributes }[];
}

const KINDS = ['unspecified', 'internal', 'server', 'client', 'producer', 'consumer'];

/** A protobuf message, read by the field numbers of OTLP's `trace.proto`. */
class Fields {
  private readonly found: [field: number, value: Buffer | number][] = [];

  constructor(bytes: Buffer = Buffer.of()) {
    let at = 0;
    const varint = (): number => {
      const byte = bytes.readUInt8(at++);
      return byte < 128 ? byte : byte - 128 + 128 * varint();
    };
    const take = (length: number) => bytes.subarray(at, (at += length));
    while (at < bytes.length) {
      const tag = varint();
      const wire = tag & 7;
      this.found.push([tag >> 3, wire === 0 ? varint() : take(wire === 2 ? varint() : wire === 1 ? 8 : 4)]);
    }
  }

  all = (field: number) => this.values(field).map((value) => new Fields(value as Buffer));
  one = (field: number) => this.all(field)[0] ?? new Fields();
  number = (field: number) => this.values(field)[0] as number | undefined;
  text = (field: number, as?: 'hex') => (this.values(field)[0] as Buffer | undefined)?.toString(as) ?? '';

  attributes(field: number): Attributes {
    return Object.fromEntries(
      this.all(field).map((pair) => [pair.text(1), pair.one(2).number(3) ?? pair.one(2).text(1)]),
    );
  }

  private values(field: number) {
    return this.found.flatMap(([number, value]) => (number === field ? [value] : []));
  }
}

function spansIn(request: Buffer): Span[] {
  return new Fields(request).all(1).flatMap((group) =>
    group
      .all(2)
      .flatMap((scope) => scope.all(2))
      .map((span) => ({
        trace: span.text(1, 'hex'),
        id: span.text(2, 'hex'),
        state: span.text(3),
        parent: span.text(4, 'hex'),
        name: span.text(5),
        kind: KINDS[span.number(6) ?? 0],
        attributes: span.attributes(9),
        links: span
          .all(13)
          .map((link) => ({ trace: link.text(1, 'hex'), id: link.text(2, 'hex'), attributes: link.attributes(4) })),
        failed: span.one(15).number(3) === 2,
        resource: group.one(1).attributes(1),
      })),
  );
}

/** Takes OTLP over HTTP, on loopback. */
export class Collector {
  url = '';
  readonly spans: Span[] = [];
  readonly requests: { headers: IncomingHttpHeaders; body: Buffer }[] = [];
  mood: 'well' | 'refusing' | 'silent' = 'well';

  private readonly server = createServer((request, response) => {
    buffer(request).then(
      (body) => {
        this.requests.push({ headers: request.headers, body });
        const isTaken = this.mood === 'well' && request.url === '/v1/traces';
        if (isTaken) this.spans.push(...spansIn(body));
        if (this.mood !== 'silent') response.writeHead(isTaken ? 200 : 401).end();
      },
      () => response.destroy(),
    );
  });

  async start(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }
}
