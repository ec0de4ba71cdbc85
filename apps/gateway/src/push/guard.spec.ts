import { describe, expect, test } from '@jest/globals';
import { mayCall, parseAllowed } from './guard.js';

// These only classify text. Nothing here opens a connection.
const may = (list: string, address: string, host = 'hook.test') => mayCall(parseAllowed(list), host, address);

describe('with nothing allowed', () => {
  test.each(['8.8.8.8', '172.32.0.1', '2606:4700::1111', '::ffff:8.8.8.8'])('%s is public', (address) => {
    expect(may('', address)).toBe(true);
  });

  test.each([
    ...['127.0.0.1', '127.9.9.9', '0.0.0.0', '10.1.2.3', '172.16.0.1', '192.168.0.1', '169.254.1.1', '100.64.0.1'],
    ...['192.0.0.8', '198.18.0.1', '224.0.0.1', '240.0.0.1', '255.255.255.255'],
    ...['::', '::1', 'fe80::1', 'fe80::1%eth0', 'fd00::1', 'fec0::1', 'ff02::1', '2001:db8::1'],
    // Each of these carries a private IPv4 address.
    ...[
      '::ffff:127.0.0.1',
      '::ffff:a00:1',
      '::7f00:1',
      '64:ff9b::a00:1',
      '64:ff9b:1::a00:1',
      '2002:a00:1::',
      '2001::a00:1',
    ],
  ])('%s is not', (address) => {
    expect(may('', address)).toBe(false);
  });
});

test('an address, a range and a name each allow no more than themselves', () => {
  const list = '127.0.0.1, 10.1.0.0/16,fd00::/8 Hooks.Internal';
  const addresses = ['127.0.0.1', '::ffff:127.0.0.1', '127.0.0.2', '::1', '10.1.9.9', '10.2.0.1', 'fd00::9', 'fc00::9'];
  expect(addresses.filter((one) => may(list, one))).toEqual(['127.0.0.1', '::ffff:127.0.0.1', '10.1.9.9', 'fd00::9']);
  const hosts = ['hooks.internal', 'a.hooks.internal', 'hooks.internal.test'];
  expect(hosts.filter((host) => may(list, '192.168.0.1', host))).toEqual(['hooks.internal']);
});

test.each(['10.0.0.0/33', '10.0.0/8', '10.0.0.0/', '1', '*', 'http://hooks', '127.0.0.1:80', '::1/8/8'])(
  'the entry %s is refused',
  (entry) => {
    expect(() => parseAllowed(`10.0.0.0/8,${entry}`)).toThrow(`"${entry}" is not an address`);
  },
);
