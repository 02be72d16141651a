import { z } from 'zod';

export const fileFormat = z.looseObject({ type: z.literal('TextFormat') });
export type FileFormat = z.infer<typeof fileFormat>;
