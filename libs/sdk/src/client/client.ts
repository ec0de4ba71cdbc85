import { directoryClient, type DirectoryClient } from './agents.js';
import { artifactsClient, type ArtifactsClient } from './artifacts.js';
import { auditTrailClient, type AuditTrailClient } from './audit-trail.js';
import { HEADER_VALUE, invalid, millisOf } from './calls.js';
import { channelsClient, type ChannelsClient } from './channels.js';
import type { Gateway } from './gateway.js';
import { memoryClient, type MemoryClient } from './memory.js';
import { rulesClient, type RulesClient } from './rules.js';
import { tasksClient, type TasksClient } from './tasks.js';
import { teamsClient, type TeamsClient } from './teams.js';
import { fetchTrusting } from './tls.js';
import { tokensClient, type TokensClient } from './tokens.js';

export interface ClientOptions {
  /** The default is `HANDBRAIN_URL`. */
  url?: string;
  /** The default is `HANDBRAIN_TOKEN`. */
  token?: string;
  /** A PEM file with the authorities to trust for an https URL. The default is `HANDBRAIN_CA`, or else Node's own. */
  ca_file?: string;
  /** How long a request is tried again while the mesh is away or busy. The default is `30s`. */
  retry_for?: string;
}

export interface Client
  extends TasksClient, DirectoryClient, TeamsClient, ChannelsClient, RulesClient, TokensClient, AuditTrailClient {
  artifacts: ArtifactsClient;
  memory: MemoryClient;
}

function gatewayOf(options: ClientOptions): Gateway {
  const { url = process.env.HANDBRAIN_URL, token = process.env.HANDBRAIN_TOKEN, retry_for = '30s' } = options;
  if (!url) throw invalid('The URL of the mesh is missing: set HANDBRAIN_URL');
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw invalid(`${JSON.stringify(url)} is not an http(s) URL`);
  if (!token) throw invalid('The token is missing: set HANDBRAIN_TOKEN');
  if (!HEADER_VALUE.test(token.trim())) throw invalid('The token may hold only printable ASCII');
  return {
    url: url.trim().replace(/\/+$/, ''),
    token: token.trim(),
    retryMillis: millisOf(retry_for),
    fetch: fetchTrusting(url, options.ca_file),
  };
}

/** A client of a mesh's HTTP API. It retries requests and resumes streams by itself, and repeats nothing. */
export function createClient(options: ClientOptions = {}): Client {
  const gateway = gatewayOf(options);
  const artifacts = artifactsClient(gateway);
  return {
    ...tasksClient(gateway, artifacts),
    ...directoryClient(gateway),
    ...teamsClient(gateway),
    ...channelsClient(gateway),
    ...rulesClient(gateway),
    ...tokensClient(gateway),
    ...auditTrailClient(gateway),
    artifacts,
    memory: memoryClient(gateway),
  };
}
