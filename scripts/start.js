import { installAndBuild } from './checkout.js';

installAndBuild('apps/cli', 'libs/testing');

// npm moves to the checkout's root, but the user's paths are relative to where they typed the command.
process.chdir(process.env.INIT_CWD ?? '.');
process.argv.splice(2, 0, 'demo');
await import('../dist/bundle/main.js');
