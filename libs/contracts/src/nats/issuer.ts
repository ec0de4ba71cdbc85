import { createHmac, createPrivateKey, createPublicKey, sign } from 'node:crypto';
import { fromSeed, Prefix, type KeyPair } from '@nats-io/nkeys';
import { Codec } from '@nats-io/nkeys/lib/codec.js';

/** What comes before an Ed25519 seed in PKCS #8 (RFC 8410). */
const PKCS8 = Buffer.from('302e020100300506032b657004220420', 'hex');

/** The key with which state signs its answers to NATS. It derives from state's password, so state has one secret. */
export function issuerOf(statePassword: string): KeyPair {
  const seed = createHmac('sha256', statePassword).update('issuer').digest();
  const key = createPrivateKey({ key: Buffer.concat([PKCS8, seed]), format: 'der', type: 'pkcs8' });
  const point = Buffer.from(createPublicKey(key).export({ format: 'jwk' }).x as string, 'base64url');
  const publicKey = new TextDecoder().decode(Codec.encode(Prefix.Account, point));
  const privateKey = Codec.encode(Prefix.Private, Buffer.concat([seed, point]));
  // The library works the pair out again for each call, in JavaScript, which would hold up the start and every login.
  return Object.assign(fromSeed(Codec.encodeSeed(Prefix.Account, seed)), {
    getPublicKey: () => publicKey,
    getPrivateKey: () => privateKey,
    sign: (input: Uint8Array) => sign(null, input, key),
  });
}
