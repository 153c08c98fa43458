// The twin of the list in `src/objective/loss/mod.rs`: each loss, and what its score stands for.

export const LINKS = {
  logistic: 'logit',
  hinge: 'margin',
  squared: 'identity',
  poisson: 'log',
  huber: 'identity',
  quantile: 'identity',
} as const;

export type Loss = keyof typeof LINKS;

/** The losses whose score has that link. */
export type LossWith<Link> = { [L in Loss]: (typeof LINKS)[L] extends Link ? L : never }[Loss];
