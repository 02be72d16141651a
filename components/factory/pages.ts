import { Activity, Box, Code, Network, type LucideIcon } from 'lucide-react';
import type { FactoryPage } from '@/components/ui/routes';

export const factoryPages: { page: FactoryPage; title: string; icon: LucideIcon; description: string }[] = [
  {
    page: 'author',
    title: 'Author and deploy',
    icon: Code,
    description: 'Write linked services, datasets and pipelines as JSON.',
  },
  {
    page: 'diagram',
    title: 'Diagram',
    icon: Network,
    description: 'See how data flows, and open any dataset’s slices.',
  },
  {
    page: 'monitor',
    title: 'Monitor',
    icon: Activity,
    description: 'Follow runs as they happen, and find what failed.',
  },
  { page: 'sandbox', title: 'Sandbox', icon: Box, description: 'Upload files and run SQL on this machine.' },
];
