import { useComputedColorScheme } from '@mantine/core';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useEffect } from 'react';
import { preinit } from 'react-dom';
import type * as MonacoBundle from './monaco-entry';

export type Monaco = typeof MonacoBundle;

export const editorOptions = {
  automaticLayout: true,
  fixedOverflowWidgets: true,
  fontFamily: 'ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace',
  fontSize: 13,
  lineHeight: 20,
  minimap: { enabled: false },
  padding: { top: 12, bottom: 12 },
  renderFinalNewline: 'on',
  scrollBeyondLastLine: false,
  stickyScroll: { enabled: false },
  wordWrap: 'on',
  // Pasted text must arrive as it was copied.
  autoIndent: 'brackets',
  formatOnPaste: false,
  pasteAs: { enabled: false },
  // These answer late, and reject a promise that nothing awaits if the editor has closed by then.
  occurrencesHighlight: 'off',
  links: false,
} satisfies MonacoBundle.editor.IStandaloneEditorConstructionOptions;

// Monaco's own fall short of WCAG AA contrast.
const diffColors = {
  'diffEditor.insertedLineBackground': '#34a86b14',
  'diffEditor.insertedTextBackground': '#34a86b24',
  'diffEditor.removedLineBackground': '#e5484d14',
  'diffEditor.removedTextBackground': '#e5484d24',
};
const lightColors = { ...diffColors, 'editorBracketHighlight.foreground2': '#17703f' };
const darkColors = {
  ...diffColors,
  'editor.background': '#171b24',
  'editorLineNumber.foreground': '#8b94a7',
};

async function loadMonaco(): Promise<Monaco> {
  const url = '/monaco/monaco.js';
  preinit('/monaco/monaco.css', { as: 'style' });
  const monaco: Monaco = await import(/* turbopackIgnore: true */ url);
  // The server validates: it alone knows that keys ignore case, and what is deployed.
  monaco.jsonDefaults.setModeConfiguration({ ...monaco.jsonDefaults.modeConfiguration, diagnostics: false });
  monaco.editor.defineTheme('light', { base: 'vs', inherit: true, rules: [], colors: lightColors });
  monaco.editor.defineTheme('dark', { base: 'vs-dark', inherit: true, rules: [], colors: darkColors });
  return monaco;
}

/** Loads Monaco on first use, and keeps its theme in step with the portal's. */
export function useMonaco(): UseQueryResult<Monaco> {
  const scheme = useComputedColorScheme('light', { getInitialValueInEffect: false });
  const query = useQuery({
    queryKey: ['monaco'],
    queryFn: loadMonaco,
    staleTime: 'static',
    gcTime: Infinity,
    structuralSharing: false,
  });
  useEffect(() => query.data?.editor.setTheme(scheme), [query.data, scheme]);
  return query;
}
