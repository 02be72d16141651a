export { Author as default } from '@/components/editor/author';

export const metadata = { title: 'Author and deploy' };
