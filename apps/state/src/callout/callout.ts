import { encodeAuthorizationResponse, encodeUser } from '@nats-io/jwt';
import type { AuthorizationRequest, AuthorizationResponse, KeyPair } from '@nats-io/jwt';
import type { Msg } from '@nats-io/transport-node';
import type { OnApplicationBootstrap } from '@nestjs/common';
import { fingerprintOf, NO_TOKEN, subjects, TOKEN_PREFIX, workerName, type Credential } from '#contracts';
import { issuerOf, localPasswordOf, workerPermissions } from '#contracts/nats';
import type { Mesh } from '#service';
import type { Tokens } from '../tokens/tokens.js';

/** The account of a server that defines none. */
const ACCOUNT = '$G';
/** NATS passes no reason on. So a token of another role gets in for this long, for the registry to tell it why not. */
const TIME_TO_BE_TOLD = 10_000;

/** Answers NATS's auth callout: a token gets in as one worker, which may use the subjects of its own name. */
export class Callout implements OnApplicationBootstrap {
  private readonly issuer: KeyPair;
  private readonly localHash: string;

  constructor(
    private readonly mesh: Mesh,
    private readonly tokens: Tokens,
    statePassword: string,
  ) {
    this.issuer = issuerOf(statePassword);
    this.localHash = fingerprintOf(localPasswordOf(statePassword)).hash;
  }

  onApplicationBootstrap(): void {
    const { nats, name, complain, log } = this.mesh;
    nats.subscribe(subjects.callout, {
      queue: name,
      callback: (error, message) => {
        if (error) complain(error);
        // A refusal is final for a worker. So when Redis is away there is no answer, and the worker tries again.
        else this.answer(message).catch((err: unknown) => log.debug({ err }, 'A login could not be checked'));
      },
    });
  }

  private async answer(message: Msg): Promise<void> {
    // Only the server can publish here, and it signs with a key that it has just made up, so that proves nothing more.
    const claims = Buffer.from(message.string().split('.')[1] ?? '', 'base64url').toString();
    const { nats: request } = JSON.parse(claims) as { nats: AuthorizationRequest };
    const verdict = await this.judge(request);
    message.respond(
      await encodeAuthorizationResponse(request.user_nkey, request.server_id.id, this.issuer, verdict, {}),
    );
  }

  private async judge({ user_nkey, connect_opts }: AuthorizationRequest): Promise<Partial<AuthorizationResponse>> {
    const { user: secret = user_nkey, auth_token = '', pass: text = auth_token } = connect_opts;
    const token = await this.tokenFor(text);
    if (!token) return { error: 'The token is unknown, revoked or expired' };
    const worker = workerName(token.token_id, secret);
    const { publish: pub, subscribe: sub } = workerPermissions(worker);
    const until = token.role === 'worker' ? Date.parse(token.expires_at ?? '') : Date.now() + TIME_TO_BE_TOLD;
    const exp = Math.ceil(until / 1000) || undefined;
    return { jwt: await encodeUser(worker, user_nkey, this.issuer, { pub, sub }, { aud: ACCOUNT, exp }) };
  }

  private async tokenFor(text: string): Promise<Pick<Credential, 'token_id' | 'role' | 'expires_at'> | null> {
    const fingerprint = fingerprintOf(text);
    if (fingerprint.hash === this.localHash) return { token_id: NO_TOKEN, role: 'worker', expires_at: null };
    return text.startsWith(TOKEN_PREFIX) ? this.tokens.find(fingerprint) : null;
  }
}
