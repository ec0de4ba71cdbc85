// `handbrain/channels/nest`
import { applyDecorators, UseInterceptors, type NestInterceptor } from '@nestjs/common';
import { EventPattern, Server, type CustomTransportStrategy, type MessageHandler } from '@nestjs/microservices';
import { lastValueFrom, tap } from 'rxjs';
import type { Channels, ChannelsOptions, ClassOptions, ConsumeOptions, Message } from './api.js';
import { ChannelError } from './error.js';
import { openChannels } from './open.js';
import { checkOptions } from './options.js';

export interface ChannelsServerOptions extends Pick<ChannelsOptions, 'servers' | 'onError'> {
  /** Settings for classes, by name. */
  classes?: Record<string, ClassOptions>;
}

interface Subscription {
  name: string;
  options: ConsumeOptions;
}

const TRANSPORT = Symbol('handbrain/channels');

/** Nest's own filter turns every error into "Internal server error", which is no use in a dead letter. */
const thrown = new WeakMap<Message, unknown>();
const keepError: NestInterceptor = {
  intercept: (context, next) =>
    next.handle().pipe(tap({ error: (error: unknown) => thrown.set(context.switchToRpc().getContext(), error) })),
};

/** Makes a controller's method consume a class as a group. `@Payload()` is the data, and `@Ctx()` the `Message`. */
export function OnChannel(name: string, options: ConsumeOptions): MethodDecorator {
  const channel: Subscription = { name, options };
  const { group } = { ...options };
  const pattern = EventPattern(`${name}/${group}`, TRANSPORT, { channel }) as MethodDecorator;
  return applyDecorators(pattern, UseInterceptors(keepError));
}

/** A Nest transport for the methods that have `@OnChannel`. */
export class ChannelsServer extends Server implements CustomTransportStrategy {
  override transportId: symbol = TRANSPORT;
  override readonly propagatesEventHandlerErrors = true;
  private readonly opened = new Map<string, Channels>();

  constructor(private readonly options: ChannelsServerOptions) {
    super();
    checkOptions('ChannelsServer', options, ['servers', 'onError', 'classes']);
  }

  async listen(callback: (error?: unknown) => void): Promise<void> {
    try {
      for (const name of Object.keys(this.options.classes ?? {})) await this.open(name);
      for (const [pattern, handler] of this.messageHandlers) await this.subscribe(pattern, handler);
    } catch (error) {
      await this.close();
      callback(error);
      return;
    }
    callback();
  }

  async close(): Promise<void> {
    await Promise.all([...this.opened.values()].map((channels) => channels.close()));
    this.opened.clear();
  }

  /** The open classes, by name. */
  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- Nest's signature
  unwrap<T = ReadonlyMap<string, Channels>>(): T {
    return this.opened as T;
  }

  on(): never {
    throw new ChannelError('invalid_option', 'This transport has no events. Give it onError instead.');
  }

  private async open(name: string): Promise<Channels> {
    const log = (error: unknown): void => void this.logger.error(error);
    const { servers, classes, onError = log } = this.options;
    const channels = this.opened.get(name) ?? (await openChannels({ ...classes?.[name], servers, name, onError }));
    this.opened.set(name, channels);
    return channels;
  }

  private async subscribe(pattern: string, handler: MessageHandler): Promise<void> {
    const { name, options } = (handler.extras?.channel ?? {}) as Partial<Subscription>;
    // In a hybrid application, the other transports' patterns are offered too.
    if (name === undefined) return;
    if (handler.next) throw new ChannelError('invalid_option', `Two methods consume ${pattern}. Give each a group.`);
    const channels = await this.open(name);
    await channels.consume(options as ConsumeOptions, async (message) => {
      try {
        await lastValueFrom(this.transformToObservable(handler(message.data, message)), { defaultValue: undefined });
      } catch (error) {
        throw thrown.get(message) ?? error;
      }
    });
  }
}
