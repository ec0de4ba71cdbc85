import { Catch, type RpcExceptionFilter } from '@nestjs/common';
import { throwError, type Observable } from 'rxjs';
import { errorPacket, Mesh } from '#service';
import { Store } from './store.js';

/** Tells callers to try again when Redis cannot serve them now. */
@Catch()
export class OutageFilter implements RpcExceptionFilter {
  constructor(
    private readonly store: Store,
    private readonly mesh: Mesh,
  ) {}

  catch(error: Error): Observable<never> {
    const cause = this.store.outage(error);
    return throwError(() => errorPacket(cause, this.mesh.log));
  }
}
