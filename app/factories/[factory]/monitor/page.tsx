export { Monitor as default } from '@/components/runs/monitor';

export const metadata = { title: 'Monitor' };
