import 'reflect-metadata';
import { afterEach, expect, test } from '@jest/globals';
import { Controller, Injectable, Module, type INestMicroservice, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Ctx, Payload } from '@nestjs/microservices';
import type { Message } from 'handbrain/channels';
import { ChannelsServer, OnChannel } from 'handbrain/channels/nest';
import { count, gate, onEachBroker, refusal, Seen, sendAll, until } from './broker.js';

@Injectable()
class Ledger {
  readonly seen = new Seen();
  readonly started = gate();
  readonly held = gate();
  readonly calls: number[] = [];
}

@Controller()
class Orders {
  constructor(private readonly ledger: Ledger) {}

  @OnChannel('orders', { group: 'billing' })
  async bill(@Payload() data: number, @Ctx() { key }: Message): Promise<void> {
    if (key === 'held') this.ledger.started.open();
    await (key === 'held' ? this.ledger.held.passed : undefined);
    this.ledger.seen.add({ key, data });
  }

  @OnChannel('refunds', { group: 'billing', max_attempts: 2, backoff: '1ms' })
  refund(@Payload() data: number): void {
    this.ledger.calls.push(data);
    if (data === 0) throw new Error('The card has expired');
  }

  @OnChannel('quotas', { group: 'billing' })
  spend(@Payload() data: number, @Ctx() message: Message): void {
    if (this.ledger.calls.push(data) === 1) message.suspend();
  }
}

@Controller()
class Rival {
  @OnChannel('orders', { group: 'billing' })
  bill(): string {
    return 'twice';
  }
}

onEachBroker((broker) => {
  let app: INestMicroservice;
  afterEach(() => app.close());

  async function start(...controllers: Type[]): Promise<Ledger> {
    @Module({ controllers, providers: [Ledger] })
    class Shop {}
    const strategy = new ChannelsServer({ servers: broker.server.url, classes: { orders: { partitions: 2 } } });
    app = await NestFactory.createMicroservice(Shop, { strategy, logger: false });
    await app.listen();
    return app.get(Ledger);
  }

  test('a method consumes each key in order, and closing waits for it', async () => {
    const { seen, started, held } = await start(Orders);
    const orders = await broker.open({}, 'orders');
    expect(orders.contract.identifiers).toContain('2 partitions');
    await Promise.all(['a', 'b'].map((key) => sendAll(orders, key, count(50))));
    await until('all are handled', () => seen.total === 100);
    expect([seen.of('a'), seen.of('b')]).toEqual([count(50), count(50)]);

    await orders.send('held', 0);
    await started.passed;
    const closed = app.close();
    await until('it is closing', async () =>
      (await orders.group('billing').inspect()).partitions.some((it) => !it.owner),
    );
    held.open();
    await closed;
    const released = { owner: null, messages: 0 };
    expect((await orders.group('billing').inspect()).partitions).toMatchObject([released, released]);
  });

  test('a throw is retried, and reaches the dead letter with its own message', async () => {
    const { calls } = await start(Orders);
    const refunds = await broker.open({}, 'refunds');
    await sendAll(refunds, 'k', count(2));
    await until('the key has moved on', () => calls.includes(1));
    expect(calls).toEqual([0, 0, 1]);
    const letters = await refunds.group('billing').deadLetters();
    expect(letters).toMatchObject([{ key: 'k', data: 0, attempts: 2, error: 'The card has expired' }]);
  });

  test('a method suspends its key through its context', async () => {
    const { calls } = await start(Orders);
    const quotas = await broker.open({}, 'quotas');
    await sendAll(quotas, 'k', count(2));
    await until('it is suspended', async () => (await quotas.group('billing').inspect()).backlogs[0]?.suspended);
    expect(calls).toEqual([0]);
    await quotas.group('billing').resume('k');
    await until('both are handled', () => calls.length === 3);
    expect(calls).toEqual([0, 0, 1]);
  });

  test('two methods cannot consume as one group', async () => {
    await expect(start(Orders, Rival)).rejects.toEqual(refusal('invalid_option', /Two methods consume orders/));
  });
});
