import type { ChalkInstance } from 'chalk';
import { Help } from 'commander';
import type { Severity } from '../rules/rule.ts';
import { visible } from './escape.ts';

/** How one output stream looks. */
export interface Style {
  color: ChalkInstance;
  width: number;
  verbose?: boolean;
}

export const severityColor = ({ color }: Style, severity: Severity): ChalkInstance =>
  ({ error: color.red.bold, warning: color.yellow.bold, note: color.cyan.bold })[severity];

/** Holds words together while a line is wrapped; `withSpaces` undoes it. */
export const unbroken = (text: string): string => text.replaceAll(' ', '\ue000');
export const withSpaces = (text: string): string => text.replaceAll('\ue000', ' ');

const wrapper = Object.assign(new Help(), { minWidthToWrap: 20 });

/** Wraps prose. A line that starts with two spaces is code, and stays whole so that it can be pasted. */
export const wrap = (text: string, width: number): string[] =>
  text
    .split('\n')
    .flatMap((line) =>
      line.length <= width || line.startsWith('  ')
        ? [visible(line)]
        : wrapper.boxWrap(visible(line), width).split('\n'),
    );

/** A label, with its text in a column beside it. */
export function labelled(style: Style, label: string, text: string | undefined, indent = 2): string[] {
  const column = 9;
  return wrap(text ?? '', style.width - indent - column)
    .filter(Boolean)
    .map(withSpaces)
    .map(
      (line, i) => ' '.repeat(indent) + (i === 0 ? style.color.dim(label.padEnd(column)) : ' '.repeat(column)) + line,
    );
}

/** Columns that are as wide as their cells, which are safe to print already. */
export function table(rows: string[][], paint: (cell: string, column: number) => string = (cell) => cell): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => paint(column < row.length - 1 ? cell.padEnd(widths[column] ?? 0) : cell, column))
      .join('  ')
      .trimEnd(),
  );
}
