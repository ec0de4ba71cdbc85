import type { ChannelClass } from '../channel-class.js';

interface News {
  id: string;
  /** `freed` is that it has released a partition. */
  says: 'here' | 'freed' | 'gone';
}

/** Who is in a group, as far as one member has heard. It only steers: the leases decide who owns what. */
export class Roster {
  private readonly heard = new Map<string, number>();
  private readonly subject: string;
  private readonly stopListening: () => void;
  private gone = false;

  constructor(
    private readonly of: ChannelClass,
    group: string,
    private readonly id: string,
    private readonly patience: number,
    onChange: () => void,
  ) {
    this.subject = of.newsSubject(group, 'members');
    const subscription = of.nats.subscribe(this.subject, {
      callback: (error, message) => {
        if (!error && this.hear(message.json())) onChange();
      },
    });
    // During an outage, silence proves nothing.
    const forget = of.link.onReconnect(() => {
      for (const other of this.heard.keys()) this.heard.set(other, performance.now());
      this.say('here');
    });
    this.stopListening = () => {
      subscription.unsubscribe();
      forget();
    };
  }

  /** The members take the partitions in turn, in the order of their ids. */
  share(): (partition: number) => boolean {
    for (const [other, at] of this.heard) if (performance.now() - at > this.patience) this.heard.delete(other);
    const members = [this.id, ...this.heard.keys()].sort();
    return (partition) => members[partition % members.length] === this.id;
  }

  say(says: News['says']): void {
    const { nats, link } = this.of;
    const news: News = { id: this.id, says: this.gone ? 'gone' : says };
    if (link.connected && !nats.isClosed()) nats.publish(this.subject, JSON.stringify(news));
  }

  leave(): void {
    this.gone = true;
    this.stopListening();
    this.say('gone');
  }

  /** Returns whether it is worth looking at the partitions again. */
  private hear({ id, says }: News): boolean {
    if (id === this.id) return false;
    const known = this.heard.delete(id);
    if (says === 'gone') return true;
    this.heard.set(id, performance.now());
    if (!known) this.say('here');
    return !known || says === 'freed';
  }
}
