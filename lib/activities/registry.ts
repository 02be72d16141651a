import type { ActivityType } from './activity';
import { copyActivity } from './copy';
import { customActivity } from './custom';
import { storedProcedureActivity } from './stored-procedure';

export const activityTypes: readonly ActivityType[] = [copyActivity, customActivity, storedProcedureActivity];
