import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { quoted, Refusal } from '#contracts';

type Range = ReturnType<typeof ipaddr.parseCIDR>;

/** What the operator lets webhooks reach beside the public internet. */
export interface Allowed {
  ranges: Range[];
  hosts: string[];
}

/** All else in IPv6 is special or unassigned, such as `::127.0.0.1`. */
const GLOBAL_UNICAST = ipaddr.parseCIDR('2000::/3');
const HOST_NAME = /^([\w-]+\.)*[a-z][\w-]*$/;

/** Reads addresses, CIDR ranges and host names, with commas between them. */
export function parseAllowed(list: string): Allowed {
  const allowed: Allowed = { ranges: [], hosts: [] };
  for (const entry of list
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)) {
    const [address = '', bits = isIP(address) === 4 ? '32' : '128', extra] = entry.split('/');
    const range = `${address}/${bits}`;
    if (isIP(address) && extra === undefined && ipaddr.isValidCIDR(range)) allowed.ranges.push(ipaddr.parseCIDR(range));
    else if (HOST_NAME.test(entry)) allowed.hosts.push(entry);
    else throw new Error(`${quoted(entry)} is not an address, a range such as 10.0.0.0/8, or a host name`);
  }
  return allowed;
}

/** Whether a webhook may be called at one of the addresses of its host. */
export function mayCall({ ranges, hosts }: Allowed, host: string, address: string): boolean {
  const ip = ipaddr.process(address);
  const isIn = (range: Range): boolean => range[0].kind() === ip.kind() && ip.match(range);
  const isPublic = ip.range() === 'unicast' && (ip.kind() === 'ipv4' || isIn(GLOBAL_UNICAST));
  return isPublic || ranges.some(isIn) || hosts.includes(host);
}

/** Those of a host's addresses that may be called. It is refused if there are none. */
export async function addressesOf(allowed: Allowed, hostname: string): Promise<LookupAddress[]> {
  const host = hostname.replace(/^\[|\]$/g, '');
  const addresses = (await lookup(host, { all: true })).filter(({ address }) => mayCall(allowed, host, address));
  if (addresses.length > 0) return addresses;
  const advice = "The gateway's operator can allow it with HANDBRAIN_PUSH_ALLOW.";
  throw new Refusal('invalid_request', `The webhook's host ${quoted(host)} has no public address. ${advice}`);
}
