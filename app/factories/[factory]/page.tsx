export { Overview as default } from '@/components/factory/overview';

export const metadata = { title: 'Overview' };
