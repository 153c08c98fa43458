/** Something that the user should know, though the call went through. */
export interface Warning {
  /** Stable, such as `'NOT_CONVERGED'`; later releases may add codes. */
  code: string;
  /** The column that it is about, if there is one. */
  column?: string;
  message: string;
  /** How many rows it is about, where they are counted. */
  rows?: number;
}

/** What a call that scores rows takes. */
export interface WarningOptions {
  /** Told of rows that differ from the training rows. By default, `console.warn` is, once for each kind. */
  onWarning?: (warning: Warning) => void;
}

/** The default `onWarning`, which tells of each code and column once. @internal */
export function warningOnce(print: (message: string) => void): (warning: Warning) => void {
  const told = new Set<string>();
  return ({ code, column = '', message }) => {
    if (told.size < told.add(`${code} ${column}`).size) print(message);
  };
}
