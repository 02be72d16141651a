import { useEffect, useRef, type ReactNode } from 'react';
import { Loaded } from './loaded';
import { editorOptions, useMonaco } from './monaco';
import classes from './ui.module.css';

interface Side {
  label: string;
  text: string;
}

/** Two versions of a JSON text, side by side. */
export function DiffView({ left, right }: { left: Side; right: Side }): ReactNode {
  const query = useMonaco();
  const monaco = query.data;
  const container = useRef<HTMLDivElement>(null);

  useEffect(() => {
    if (!monaco || !container.current) return;
    const diff = monaco.editor.createDiffEditor(container.current, {
      ...editorOptions,
      readOnly: true,
      renderOverviewRuler: false,
      renderGutterMenu: false,
      useInlineViewWhenSpaceIsLimited: false,
    });
    const original = monaco.editor.createModel(left.text, 'json');
    const modified = monaco.editor.createModel(right.text, 'json');
    diff.setModel({ original, modified });
    diff.getOriginalEditor().updateOptions({ ariaLabel: left.label });
    diff.getModifiedEditor().updateOptions({ ariaLabel: right.label });
    return () => {
      diff.setModel(null);
      for (const part of [diff, original, modified]) part.dispose();
    };
  }, [monaco, left.label, left.text, right.label, right.text]);

  return (
    <div className={classes.diff}>
      <strong>{left.label}</strong>
      <strong>{right.label}</strong>
      <div className={classes.editor}>
        <Loaded query={query}>{() => <div ref={container} className={classes.editorSurface} />}</Loaded>
      </div>
    </div>
  );
}
