import { PushConfigs } from './configs.js';
import { PushDeliveries } from './deliveries.js';
import { PushController } from './push.controller.js';

export const push = { controllers: [PushController], providers: [PushConfigs, PushDeliveries] };
