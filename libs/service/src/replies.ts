import { headers, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { Refusal, type RefusalCode } from '#contracts';
import type { About, Logger } from '#telemetry';

/** Nest's envelope, with the format added. A request that travels by a stream names its own reply subject. */
export interface Request<Data = unknown> {
  format: number;
  id: string;
  data: Data;
  reply_to?: string;
}

export interface Reply {
  response?: unknown;
  err?: { code: RefusalCode; message: string; wait?: number };
}

const PART = 'Handbrain-Part';
const ROOM_FOR_HEADERS = 256;

/** A refusal is passed on as it is. Anything else is a fault, whose details stay in the log. */
export function errorPacket(error: unknown, log: Logger, about?: About): NonNullable<Reply['err']> {
  if (error instanceof Refusal) return { code: error.code, message: error.message, wait: error.wait };
  log.error({ ...about, err: error }, 'A request failed');
  return { code: 'internal', message: "The request failed inside the mesh. The service's log has the cause." };
}

/** Sends a reply of any size, in as many parts as the server's message limit asks for. */
export function sendReply(nats: NatsConnection, subject: string, { response, err }: Reply): void {
  if (nats.isClosed()) return;
  const bytes = Buffer.from(JSON.stringify({ response, err }));
  const size = (nats.info?.max_payload ?? 1 << 20) - ROOM_FOR_HEADERS;
  const count = Math.ceil(bytes.length / size);
  if (count === 1) {
    nats.publish(subject, bytes);
    return;
  }
  for (let i = 0; i < count; i++) {
    const part = headers();
    part.set(PART, `${i + 1}/${count}`);
    nats.publish(subject, bytes.subarray(i * size, (i + 1) * size), { headers: part });
  }
}

/** Adds a message to the parts so far, and returns the reply once it is whole. */
export function assemble(parts: Uint8Array[], message: Msg): Reply | undefined {
  const part = message.headers?.get(PART);
  if (!part) return message.json();
  const [nth, count] = part.split('/').map(Number);
  // After a missing part the reply stays incomplete, and its request times out.
  if (nth === parts.length + 1) parts.push(message.data);
  return parts.length === count ? (JSON.parse(Buffer.concat(parts).toString()) as Reply) : undefined;
}
