import { expect, it } from '@jest/globals';
import { fromSeed } from '@nats-io/nkeys';
import { issuerOf } from './issuer.js';

it("has the keys and the signatures that NATS's library gives for its seed", () => {
  const issuer = issuerOf('a password');
  const library = fromSeed(issuer.getSeed());
  const message = Buffer.from('a login');

  expect(issuer.getPublicKey()).toBe(library.getPublicKey());
  expect([...issuer.getPrivateKey()]).toEqual([...library.getPrivateKey()]);
  expect([...issuer.sign(message)]).toEqual([...library.sign(Uint8Array.from(message))]);
});
