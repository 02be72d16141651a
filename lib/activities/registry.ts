import type { ActivityType } from './activity';
import { copyActivity } from './copy';
import { customActivity } from './custom';

export const activityTypes: readonly ActivityType[] = [copyActivity, customActivity];
