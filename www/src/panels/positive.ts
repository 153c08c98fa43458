// Which of two classes the scores, the reasons and the metrics speak of.
import type { Label } from 'symsgd';
import { find, make } from '../dom';
import { data } from '../state';

const select = find('positive', HTMLSelectElement);

/** Nothing where it is the one that the package takes by itself, the later in order. */
export function chosenPositive(): Label | undefined {
  const classes = data.get()?.classes ?? [];
  const [wanted, other] = [classes[select.selectedIndex], classes[1 - select.selectedIndex]];
  if (classes.length !== 2 || wanted === undefined || other === undefined) return undefined;
  return wanted > other ? undefined : wanted;
}

export function setUpPositive(): void {
  let shownFor = '';
  data.watch((summary) => {
    if (!summary) return;
    const { classes, positive, title } = summary;
    find('positive-field').hidden = positive === undefined;
    // The choice stays while the label does.
    const key = JSON.stringify([title, classes]);
    if (key === shownFor) return;
    shownFor = key;
    const offered = positive === undefined ? [] : classes;
    select.replaceChildren(
      ...offered.map((label) => make('option', { selected: label === positive }, String(label))),
    );
  });
}
