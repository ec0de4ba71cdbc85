import type { FastifyReply } from 'fastify';
import { callerOf } from '../http/auth.js';
import { Places } from '../http/places.js';
import type { Tokens } from '../tokens/tokens.js';

/** A response that is held open, as a stream or a wait. */
export interface Hold {
  /** Why it is over: its response has closed, or its token was revoked or has expired. */
  ended?: 'closed' | 'token';
  onEnd?: () => void;
}

/** Bounds the streams and waits, and ends each with its token. */
export class Holds {
  private readonly places: Places;

  constructor(
    private readonly tokens: Tokens,
    limit: number,
  ) {
    this.places = new Places(limit, 'open streams and waits');
  }

  /** To be called before the request has changed anything, as it may refuse. */
  take({ request, raw: response }: FastifyReply): Hold {
    if (response.closed) return { ended: 'closed' };
    const caller = callerOf(request);
    const giveBack = this.places.take(caller);
    const hold: Hold = {};
    const end = (why: Hold['ended']): void => {
      hold.ended ??= why;
      hold.onEnd?.();
    };
    const stopWatching = this.tokens.watch(caller, () => end('token'));
    response.once('close', () => {
      giveBack();
      stopWatching();
      end('closed');
    });
    return hold;
  }
}
