export { NotFoundPage as default } from '@/components/ui/fallback-pages';
