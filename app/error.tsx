'use client';

export { CrashPage as default } from '@/components/ui/fallback-pages';
