import type { ActivityType } from './activity';

export const activityTypes: readonly ActivityType[] = [];
