import { buildPortal, buildServer, install, run } from './steps.js';

await install();
await buildServer();
await buildPortal();
for (const command of ['npm run lint', 'npm run typecheck', 'vitest run', 'playwright test']) run(command);
