import { Injectable } from '@nestjs/common';
import { isTaskId, MAX_NAME_LENGTH, packAct, Refusal, refusalOr, USER, withoutSecrets } from '#contracts';
import type { Act, ActKind, Bearer } from '#contracts';
import { Mesh } from '#service';
import { Backend } from '../backend.js';
import { assertAdmitted } from '../http/roles.js';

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
      const task_id = act.target !== undefined && isTaskId(act.target) ? act.target : undefined;
      this.mesh.log.error({ err, tenant, task_id, act }, 'An act could not be put on the audit trail');
    }
  }

  /** For a door that lets every reader in, as its reads are sent by POST too. */
  async assertWriter({ tenant, user, role }: Bearer, action: string, named?: string): Promise<void> {
    const refusal = refusalOr(() => assertAdmitted({ roles: ['admin', 'user'] }, role));
    if (!(refusal instanceof Refusal)) return;
    const target = named && withoutSecrets(named).slice(0, MAX_NAME_LENGTH);
    const act = { at: Date.now(), actor: USER + user, action, target, code: refusal.code };
    await this.record(tenant, 'refusals', { ...act, outcome: 'refused' });
    throw refusal;
  }
}
