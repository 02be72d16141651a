import type { LinkedServiceModel } from './model';

/** Why a linked service cannot be used as it stands, if it cannot. */
export function whyUnusable(service: LinkedServiceModel, sandboxed: boolean): string | undefined {
  const { name, type, role, sandboxOnly, placeholder } = service;
  if (!role) return `Slicework cannot connect to ${type} yet, which is the type of "${name}".`;
  if (sandboxed) return undefined;
  if (sandboxOnly) return `Slicework cannot use a real ${type} yet. Bind "${name}" to the sandbox.`;
  if (!placeholder) return undefined;
  return `The linked service "${name}" still holds the placeholder ${placeholder}. Fill it in, or bind it to the sandbox.`;
}
