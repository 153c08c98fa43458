import assert from 'node:assert/strict';
import { test } from 'node:test';
import pl from 'nodejs-polars';
import { Dataset, train } from 'symsgd';

test('a frame of nodejs-polars gives the model of its records, however long it is', async () => {
  for (const length of [100, 200_000]) {
    const records = Array.from({ length }, (_, row) => ({
      size: row % 5 ? ((row * 37) % 101) / 4 : null,
      city: ['Oslo', 'Lima', 'Pune'][row % 3],
      label: row % 7 > row % 3 ? 'yes' : 'no',
    }));
    const frame = pl.readRecords(records).withColumn(pl.col('city').cast(pl.Categorical));
    const [ours, theirs] = [await Dataset.fromRecords(records), await Dataset.fromArrow(frame)];
    assert.deepEqual((await train(theirs)).toBytes(), (await train(ours)).toBytes());
  }
});
