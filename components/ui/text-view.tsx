import { useEffect, useRef, type ReactNode } from 'react';
import classes from './ui.module.css';

interface Props {
  label: string;
  text: string;
  /** Keeps the end in view as the text grows, until the reader scrolls up. */
  follow?: boolean;
}

export function TextView({ label, text, follow }: Props): ReactNode {
  const element = useRef<HTMLPreElement>(null);
  const atEnd = useRef(true);

  useEffect(() => {
    if (follow && atEnd.current) element.current?.scrollTo({ top: element.current.scrollHeight });
  }, [follow, text]);

  return (
    <pre
      ref={element}
      role="region"
      aria-label={label}
      tabIndex={0}
      className={classes.text}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
        atEnd.current = scrollTop + clientHeight >= scrollHeight - 20;
      }}
    >
      {text}
    </pre>
  );
}
