export {
  CONFIG_MARK,
  localPasswordOf,
  natsConfig,
  NATS_PINGS,
  NATS_SERVICES,
  urlFor,
  type NatsUser,
} from './config.js';
export { issuerOf } from './issuer.js';
export { workerPermissions } from './permissions.js';
