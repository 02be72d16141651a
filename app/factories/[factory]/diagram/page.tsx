export { Diagram as default } from '@/components/diagram/diagram';

export const metadata = { title: 'Diagram' };
