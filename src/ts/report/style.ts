import { PLOT_STYLE } from './plot.js';

/** @internal */
export const STYLE = `
:root { color-scheme: light dark; --ink: #1b1f27; --paper: #fff; --line: #d9dde5; --note: #8a4b00; }
@media screen and (prefers-color-scheme: dark) {
  :root { --ink: #e4e7ee; --paper: #14171d; --line: #363c48; --note: #f2b866; --plot-up: #76a6ff; --plot-down: #f4915f; }
}
body { max-width: 60rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; font: 15px/1.5 system-ui, sans-serif;
  color: var(--ink); background: var(--paper); }
h1, p, li { overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.6rem; line-height: 1.25; }
h2 { margin: 2.2rem 0 0.4rem; font-size: 1.15rem; break-after: avoid; }
p { margin: 0.4rem 0 0.8rem; max-width: 46rem; }
.warnings { padding-left: 1.2rem; color: var(--note); }
.scroll { overflow-x: auto; margin-bottom: 1rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3rem 1rem 0.3rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
thead th { vertical-align: bottom; }
tbody th { font-weight: 400; }
tr { break-inside: avoid; }
.numbers td, .numbers thead th + th { text-align: right; }
.words ul { min-width: 13rem; margin: 0; padding: 0; list-style: none; }
@media (max-width: 30rem) {
  .words { font-size: 13px; }
  .words :is(th, td) { padding-right: 0.5rem; }
  .words ul { min-width: 9rem; }
}
@media print {
  body { max-width: none; padding: 0; font-size: 10pt; }
  .scroll { overflow: visible; }
  th, td { padding-right: 0.5rem; }
}
${PLOT_STYLE}`;
