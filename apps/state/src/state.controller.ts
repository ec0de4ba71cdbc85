import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { subjects, type In, type Out } from '#contracts';
import { Commits } from './commits.js';
import { Leases } from './leases.js';
import { Ledger } from './ledger.js';
import { Lines } from './lines.js';
import { Inbox } from './listing/inbox.js';
import { Listing } from './listing/listing.js';
import { OutageFilter } from './outage.filter.js';
import { Sessions } from './sessions.js';
import { Store } from './store.js';
import { Trees } from './trees.js';

@Controller()
@UseFilters(OutageFilter)
export class StateController {
  constructor(
    private readonly store: Store,
    private readonly leases: Leases,
    private readonly commits: Commits,
    private readonly trees: Trees,
    private readonly listing: Listing,
    private readonly people: Inbox,
    private readonly sessions: Sessions,
    private readonly ledger: Ledger,
    private readonly lines: Lines,
  ) {}

  @MessagePattern(subjects.state('mesh'))
  async mesh(): Out<'mesh'> {
    return { partitions: this.store.partitions, owned: await this.leases.owned() };
  }

  @MessagePattern(subjects.state('lease'))
  lease(request: In<'lease'>): Out<'lease'> {
    return this.leases.renew(request);
  }

  @MessagePattern(subjects.state('commit'))
  commit(commits: In<'commit'>): Out<'commit'> {
    return Promise.all(commits.map((commit) => this.commits.apply(commit)));
  }

  @MessagePattern(subjects.state('load'))
  load(loads: In<'load'>): Out<'load'> {
    return Promise.all(loads.map((load) => this.trees.load(load)));
  }

  @MessagePattern(subjects.state('scan'))
  scan(request: In<'scan'>): Out<'scan'> {
    return this.listing.scan(request);
  }

  @MessagePattern(subjects.state('snapshots'))
  snapshots(refs: In<'snapshots'>): Out<'snapshots'> {
    return Promise.all(refs.map((ref) => this.trees.snapshot(ref)));
  }

  @MessagePattern(subjects.state('list'))
  list(request: In<'list'>): Out<'list'> {
    return this.listing.list(request);
  }

  @MessagePattern(subjects.state('summaries'))
  summaries(request: In<'summaries'>): Out<'summaries'> {
    return this.listing.summaries(request);
  }

  @MessagePattern(subjects.state('inbox'))
  inbox(request: In<'inbox'>): Out<'inbox'> {
    return this.people.list(request);
  }

  @MessagePattern(subjects.state('package'))
  package(request: In<'package'>): Out<'package'> {
    return this.trees.package(request);
  }

  @MessagePattern(subjects.state('log'))
  log(request: In<'log'>): Out<'log'> {
    return this.trees.log(request);
  }

  @MessagePattern(subjects.state('session'))
  session(request: In<'session'>): Out<'session'> {
    return this.sessions.read(request);
  }

  @MessagePattern(subjects.state('events'))
  events(request: In<'events'>): Out<'events'> {
    return this.sessions.events(request);
  }

  @MessagePattern(subjects.state('sessionOwners'))
  sessionOwners(keys: In<'sessionOwners'>): Out<'sessionOwners'> {
    return Promise.all(keys.map((key) => this.sessions.ownership(key)));
  }

  @MessagePattern(subjects.state('permits'))
  permits(requests: In<'permits'>): Out<'permits'> {
    return Promise.all(requests.map((request) => this.ledger.permits(request)));
  }

  @MessagePattern(subjects.state('bid'))
  bid(bids: In<'bid'>): Out<'bid'> {
    return this.lines.bid(bids);
  }

  @MessagePattern(subjects.state('bids'))
  bids({ partition }: In<'bids'>): Out<'bids'> {
    return this.lines.bidsOf(partition);
  }
}
