// Metrics by name, for the tables that list whichever of them a model has.

/** @internal */
export function metricOf(metrics: object, name: string): number | undefined {
  const value = (metrics as Record<string, unknown>)[name];
  return typeof value === 'number' ? value : undefined;
}

/** The names of the metrics that are a number in any of these. @internal */
export function numericNames(all: readonly object[]): string[] {
  const names = all.flatMap((metrics) =>
    Object.keys(metrics).filter(
      (name) => name !== 'value' && metricOf(metrics, name) !== undefined,
    ),
  );
  return [...new Set(names)];
}
