import { A2A_PROTOCOL_VERSION, A2A_VERSION_HEADER, AGENT_CARD_PATH, AgentCard } from '@a2a-js/sdk';
import { DefaultAgentCardResolver } from '@a2a-js/sdk/client';
import { quoted } from '#contracts';
import { parsed } from '#contracts/a2a';
import { isObject } from '#contracts/dto';
import { failureOf } from '../outside/failures.js';
import { fetchFor, type Endpoint } from '../outside/fetch.js';
import { callable } from './origins.js';

const MAX_CARD_BYTES = 1 << 20;

/** It only translates a card of version 0.3. */
const resolver = new DefaultAgentCardResolver({ legacyCompat: { enabled: true } });

/** Takes the card's own URL, or the one below which it lies. */
export async function readCard(endpoint: Endpoint, signal: AbortSignal): Promise<AgentCard> {
  const given = new URL(endpoint.url);
  const below = new URL(given);
  below.pathname = [given.pathname.replace(/\/$/, ''), AGENT_CARD_PATH.replace(/^\//, '')].join('/');
  const get = async (url: URL): Promise<[Response, string]> => {
    const headers = { [A2A_VERSION_HEADER]: A2A_PROTOCOL_VERSION };
    const response = await fetchFor(endpoint, MAX_CARD_BYTES)(url, { headers, signal });
    return [response, await response.text()];
  };
  const isCard = given.pathname.endsWith('.json');
  let [response, text] = await get(isCard ? given : below);
  if (response.status === 404 && !isCard) {
    const itself = await get(given);
    if (itself[0].ok && isObject(parsed(itself[1]))) [response, text] = itself;
  }
  if (!response.ok) throw failureOf(response, `${given.origin} answered ${response.status} when asked for its card`);
  try {
    return cardIn(text, endpoint);
  } catch (cause) {
    throw new Error(`The card of ${given.origin} cannot be used: ${(cause as Error).message}`, { cause });
  }
}

function cardIn(text: string, endpoint: Endpoint): AgentCard {
  const written = parsed(text);
  if (!isObject(written)) throw new Error(`it is not a JSON object, but ${quoted(text)}`);
  const card = AgentCard.fromJSON({ ...resolver.normalizeAgentCard(written), securitySchemes: undefined });
  const [first, ...rest] = card.supportedInterfaces.filter(
    (one) => /^(JSONRPC|HTTP\+JSON)$/i.test(one.protocolBinding) && URL.canParse(one.url),
  );
  if (!first) throw new Error('it has no JSONRPC or HTTP+JSON interface with a URL');
  return { ...card, supportedInterfaces: callable([first, ...rest], endpoint) };
}
