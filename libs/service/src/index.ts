export { every, pause } from '#channels';
export { batched } from './batched.js';
export { MAX_REQUEST_TEXT } from './bus.js';
export { Mesh } from './mesh.js';
export { nestModule, nestOptions, startMicroservice, type Service } from './nest.js';
export { persist } from './repeat.js';
export { errorPacket, sendReply, type Reply, type Request } from './replies.js';
export { MeshServer } from './server.js';
export * from './settings.js';
