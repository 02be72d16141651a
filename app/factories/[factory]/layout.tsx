export { FactoryShell as default } from '@/components/factory/factory-shell';
