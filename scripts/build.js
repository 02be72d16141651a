import { buildPortal, buildServer } from './steps.js';

await buildServer();
await buildPortal();
