export type EntityKind = 'linkedService' | 'dataset' | 'pipeline';

export interface Problem {
  /** An error stops a deployment; a warning does not. */
  severity: 'error' | 'warning';
  message: string;
  /** Such as `$.properties.activities[0].type`. */
  path: string;
  /** From 1. The end is exclusive. */
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  /** The definition is right for Data Factory, but asks for something Slicework cannot run. */
  unsupported?: boolean;
  /** The `<placeholder>` that a warning is about. */
  placeholder?: string;
}
