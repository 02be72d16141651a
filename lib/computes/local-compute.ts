import { z } from 'zod';
import type { ComputeType } from './compute';
import { localProcesses } from './local-process';

export const localCompute: ComputeType = {
  type: 'LocalCompute',
  title: 'This machine',
  role: 'compute',
  schema: z.looseObject({}),
  template: {},
  open: () => localProcesses,
};
