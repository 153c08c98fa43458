// Each loss and its link function. Must agree with the list in `src/objective/loss/mod.rs`.

export const LINKS = {
  logistic: 'logit',
  hinge: 'margin',
  squared: 'identity',
  poisson: 'log',
  gamma: 'log',
  tweedie: 'log',
  huber: 'identity',
  quantile: 'identity',
} as const;

export type Loss = keyof typeof LINKS;

/** The losses with the given link. */
export type LossWith<Link> = { [L in Loss]: (typeof LINKS)[L] extends Link ? L : never }[Loss];
