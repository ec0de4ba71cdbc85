import { Catch, type RpcExceptionFilter } from '@nestjs/common';
import { throwError, type Observable } from 'rxjs';
import { Refusal } from '#contracts';
import { errorPacket, Mesh } from '#service';
import { Store } from './store.js';

const CANNOT_SERVE_NOW = /^(LOADING|BUSY|OOM|MISCONF|READONLY|MASTERDOWN|NOREPLICAS)\b/;

/** Tells callers to try again when Redis is down, loading, full or read-only. */
@Catch()
export class OutageFilter implements RpcExceptionFilter {
  constructor(
    private readonly store: Store,
    private readonly mesh: Mesh,
  ) {}

  catch(error: Error): Observable<never> {
    const outage = !this.store.isConnected || CANNOT_SERVE_NOW.test(error.message);
    const cause = outage ? new Refusal('unavailable', `Redis is unavailable: ${error.message}`) : error;
    return throwError(() => errorPacket(cause, this.mesh.log));
  }
}
