import { Injectable } from '@nestjs/common';
import { packAct, type Act, type ActKind } from '#contracts';
import { Mesh } from '#service';
import { Backend } from '../backend.js';

/** Where the gateway puts the acts that no commit records. */
@Injectable()
export class Trail {
  constructor(
    private readonly mesh: Mesh,
    private readonly backend: Backend,
  ) {}

  async record(tenant: string, kind: ActKind, act: Act): Promise<void> {
    try {
      await this.backend.state('recordAct', { tenant, kind, member: packAct(act) });
    } catch (err) {
      // The change has been made, so the caller must still hear of it.
      this.mesh.log.error({ err, tenant, act }, 'An act could not be put on the audit trail');
    }
  }
}
