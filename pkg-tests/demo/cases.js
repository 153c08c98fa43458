// What new visitors have run into. Each `walk` runs in the browser, on a fresh page and with the
// tools of `walker.js`, so that Firefox can take it too. Its `check` gets what the walk returns.
import assert from 'node:assert/strict';

export const CASES = {
  'everyday messages are not called spam, and a digits model gets its pad beside the mail': {
    async walk({ choose, click, train, type, text, shown, saved, drop, all }) {
      await choose('digits');
      await train();
      const digits = await saved('#download-model');
      await choose('spam');
      await train();
      const answer = async (message) => {
        type('#predict textarea', message);
        await shown('.lit-text', message);
        return text('#prediction');
      };
      const everyday = {};
      for (const message of [
        ...['Hello, how are you?', 'See you tomorrow', 'Lunch at noon?', 'Thanks!', 'OK'],
        ...['Can you call me when you get home?', 'Happy birthday!', "I'm running late, sorry"],
        ...['What time is the meeting?', 'Please send me the report', 'Good morning'],
        ...['Love you, see you tonight', 'Did you get my message?', "Don't forget the milk"],
        ...['Are you free this weekend?', 'Your keys are on the table', 'Have a nice day'],
        ...['Let me know if you need anything', 'Thank you for your help', 'We are on our way'],
      ]) {
        everyday[message] = await answer(message);
      }
      const offered = [];
      for (const [at, start] of ['Dear friend', 'Re: the build'].entries()) {
        click(`#examples button:nth-child(${at + 1})`);
        await shown('.lit-text', start);
        offered.push(text('#prediction'));
      }
      await drop('digits.symsgd', digits, '#model-file');
      await shown('#metrics-about', 'made for other data');
      return { everyday, offered, pads: all('#pad').length };
    },
    check({ everyday, offered, pads }) {
      assert.equal(Object.keys(everyday).length, 20);
      for (const [message, answer] of Object.entries(everyday))
        assert.match(answer, /^(ham|not sure)$/, message);
      assert.deepEqual(offered, ['spam', 'ham']);
      assert.equal(pads, 1);
    },
  },

  'a product of two columns is one cross with its strength, and their own effects are flat': {
    async walk({ table, normal, train, effects }) {
      await table('x1,x2,x3,x4,y', 3000, () => {
        const x = [normal(), normal(), normal(), normal()];
        return [...x, 2 * x[2] + 3 * x[0] * x[1] + normal()].map((value) => value.toFixed(3));
      });
      await train();
      return effects();
    },
    check(effects) {
      const crosses = effects.filter(({ kind }) => kind === 'cross');
      assert.deepEqual(
        crosses.map(({ name }) => name),
        ['x1 × x2'],
      );
      assert.ok(Math.abs(crosses[0].importance - 3) < 0.3, `${crosses[0].importance}`);
      const slope = effects.find(({ name }) => name === 'x3').rise;
      assert.ok(slope > 80, `x3 rises by ${slope}`);
      for (const { name, rise } of effects.filter(({ name }) => /^x[12]$/.test(name)))
        assert.ok(rise < slope / 10, `${name} rises by ${rise}`);
    },
  },

  'a blank that matters comes first, and the class of interest is named and can be chosen': {
    async walk({ table, normal, uniform, train, effects, text, all, select }) {
      await table('age,income,status', 3000, () => {
        const age = normal();
        const isBlank = uniform() < 0.25;
        const chance = 1 / (1 + Math.exp(2 - 0.5 * age - 3 * isBlank));
        const income = isBlank ? '' : Math.round(30_000 + 40_000 * uniform());
        return [Math.round(45 + 10 * age), income, uniform() < chance ? 'Churned' : 'Stayed'];
      });
      const trained = async () => {
        await train();
        const [strongest] = await effects();
        const confusion = all('#confusion tbody td').map((cell) => Number(cell.textContent));
        const precision = Number(text('#metrics div:nth-child(2) dd'));
        return { strongest, note: text('#metrics-notes'), confusion, precision };
      };
      const guessed = await trained();
      await select('#positive', 'Stayed');
      return [guessed, await trained()];
    },
    check([churned, stayed]) {
      assert.match(churned.note, /^Precision, recall and F1 are of “Churned”/);
      assert.match(stayed.note, /^Precision, recall and F1 are of “Stayed”/);
      assert.deepEqual(churned.confusion, stayed.confusion.toReversed());
      for (const [{ strongest, confusion, precision }, sign] of [
        [churned, 1],
        [stayed, -1],
      ]) {
        assert.equal(strongest.name, 'income');
        // Three, less the average row's share of it.
        assert.ok(Math.abs(strongest.entries['(missing)'] - sign * 2.25) < 0.3);
        assert.ok(Math.abs(precision - confusion[3] / (confusion[1] + confusion[3])) < 1e-3);
      }
    },
  },

  'dates give a weekday chart and a trend, and every label of a chart can be read': {
    async walk({ table, normal, uniform, train, effects }) {
      await table('day,built,branch,profit', 2000, (row) => {
        const days = Math.floor(1400 * uniform());
        const date = new Date(Date.UTC(2019, 0, 1 + days));
        const built = 1990 + (row % 31);
        const branch = ['WWW MEGASTORE OF THE NORTH', 'South', 'MMM'][row % 3];
        const isWeekend = date.getUTCDay() % 6 === 0;
        const profit = 3 * isWeekend + days / 300 + (built - 2005) / 10 + (row % 3) + normal();
        const day = date.toISOString().slice(0, 10).split('-').reverse().join('/');
        return [day, built, branch, Math.round(1e5 * profit)];
      });
      await train();
      return effects();
    },
    check(effects) {
      const of = (kind) => effects.find((effect) => effect.kind === kind);
      const { saturday, sunday, ...weekdays } = of('weekday').entries;
      assert.equal(Object.keys(weekdays).length, 5);
      for (const weekend of [saturday, sunday])
        for (const weekday of Object.values(weekdays))
          assert.ok(Math.abs(weekend - weekday - 3e5) < 3e4, `${weekend} against ${weekday}`);
      assert.ok(of('trend').rise > 60);
      const { labels } = effects.find(({ name }) => name === 'built');
      for (const label of ['−200K', '2000', '2010']) assert.ok(labels.includes(label), `${labels}`);
      assert.deepEqual(
        effects.flatMap(({ unreadable }) => unreadable),
        [],
      );
    },
  },

  'choices outlast a reading option, and a second file is read for itself': {
    async walk({ drop, select, train, text, shown, saved, find }) {
      const rows = Array.from({ length: 200 }, (_, at) => [at % 17, at % 5, at % 7, 2 * (at % 17)]);
      await drop('first.csv', `made,by,the,office\nsize,cost,leak,other\n${rows.join('\n')}`);
      await select('#skip-lines', '1');
      await select('#label', 'other');
      await select('#column-2', 'ignored');
      await select('[name=delimiter]', '","');
      const choices = [find('#label').value, find('#column-2').value];
      await train();
      await drop('second.csv', 'leak,cost,size\n1,1,3\n1,1,8\n', '#score-file');
      await shown('#score-preview td');
      const csv = await (await saved('#download-scored')).text();
      return { choices, fields: text('.record'), csv };
    },
    check({ choices, fields, csv }) {
      assert.deepEqual(choices, ['other', 'ignored']);
      assert.doesNotMatch(fields, /leak/);
      const [header, ...rows] = csv.trim().split('\n');
      assert.equal(header, 'leak,cost,size,prediction,low,high');
      assert.deepEqual(
        rows.map((row) => Math.round(row.split(',')[3])),
        [6, 16],
      );
    },
  },

  'a table whose last column has blanks opens with no error': {
    async walk({ table, text, find, train }) {
      const opened = async (header, row) => {
        await table(header, 120, row);
        return [find('#label').value, text('#data-problem')];
      };
      const port = (at) => (at % 50 === 7 ? '' : 'SCQ'[at % 3]);
      const unguessed = await opened('Age,Embarked', (at) => [at % 9 || '', port(at)]);
      const guessed = await opened('Lived,Age,Embarked', (at) => [at % 2, at % 61, port(at)]);
      await train();
      return [unguessed, guessed];
    },
    check(opened) {
      assert.deepEqual(opened, [
        ['Choose a column', ''],
        ['Lived', ''],
      ]);
    },
  },

  'the race shows what the combiner is for, and advises nothing': {
    async walk({ train, text, all }) {
      await train('#race');
      const losses = all('#runs td:nth-child(4)').map((cell) => Number(cell.textContent));
      return { losses, verdict: text('#training-status'), warnings: text('#model-warnings') };
    },
    check({ losses: [symsgd, sequential, summing], verdict, warnings }) {
      assert.ok(symsgd < 1.02 * sequential && summing > 1.2 * sequential, verdict);
      assert.ok(verdict.includes(`Plain summing ended at ${summing}`), verdict);
      assert.match(verdict, /SymSGD .* after \d passes.*The combiner made the difference/);
      assert.equal(warnings, '');
    },
  },

  'moving the threshold neither reads nor writes a scored file again': {
    async walk({ table, normal, train, drop, shown, type, saved, calls }) {
      await table('x,won', 1000, () => {
        const x = normal();
        return [x.toFixed(2), x + normal() > 0 ? 'yes' : 'no'];
      });
      await train();
      await drop('many.csv', `x\n${'-0.6\n2\n'.repeat(100_000)}`, '#score-file');
      await shown('#score-preview td:nth-child(2)', 'no');
      const asked = calls();
      type('#threshold', '0.05');
      await shown('#score-preview td:nth-child(2)', 'yes');
      const names = [...new Set(asked)];
      const lines = (await (await saved('#download-scored')).text()).trim().split('\n');
      return { names, rows: lines.length - 1, last: lines.at(-2) };
    },
    check({ names, rows, last }) {
      assert.deepEqual(names.toSorted(), ['predict', 'scoredStart', 'setThreshold']);
      assert.equal(rows, 200_000);
      assert.match(last, /^-0\.6,yes,/);
    },
  },

  'the note of dropped entries outlasts the next edit': {
    async walk({ shown, type, click, text }) {
      await shown('#dump', '1.600000');
      type('#tensor-shape', '2 5 4');
      click('#column-major');
      await shown('#strides', '1, 2, 10');
      const note = text('#tensor-note');
      click('#tensor-reset');
      await shown('#strides', '20, 4, 1');
      return [note, text('#tensor-note')];
    },
    check([note, afterReset]) {
      assert.match(note, /^3 of 6 entries lay outside the new shape/);
      assert.equal(afterReset, '');
    },
  },
};
