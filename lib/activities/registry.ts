import type { ActivityType } from './activity';
import { customActivity } from './custom';

export const activityTypes: readonly ActivityType[] = [customActivity];
