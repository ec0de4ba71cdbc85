import { Refusal, type Identity } from '#contracts';

/** Bounds how many of something a gateway has open. One user gets half, so that they cannot shut out the rest. */
export class Places {
  private readonly byUser = new Map<string, number>();
  private taken = 0;

  constructor(
    private readonly limit: number,
    private readonly what: string,
  ) {}

  /** Returns the function that gives the place back, to be called once. */
  take({ tenant, user }: Identity): () => void {
    const name = `${tenant} ${user}`;
    const share = Math.ceil(this.limit / 2);
    if ((this.byUser.get(name) ?? 0) >= share)
      throw new Refusal('busy', `This user has ${share} ${this.what} on this gateway, which is the limit`);
    if (this.taken >= this.limit)
      throw new Refusal('busy', `The gateway has ${this.limit} ${this.what}, which is the limit`);
    this.count(name, 1);
    return () => this.count(name, -1);
  }

  private count(name: string, change: number): void {
    const own = (this.byUser.get(name) ?? 0) + change;
    this.taken += change;
    if (own > 0) this.byUser.set(name, own);
    else this.byUser.delete(name);
  }
}
