export { Sandbox as default } from '@/components/sandbox/sandbox';

export const metadata = { title: 'Sandbox' };
