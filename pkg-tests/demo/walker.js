/**
 * Runs in a browser. Opens the demo in a frame, and gives `walk` tools that need only the DOM.
 * It must not use anything outside itself.
 */
export async function walkInFrame(walk) {
  const frame = Object.assign(document.createElement('iframe'), { width: 1280, height: 800 });
  frame.src = '/site/#top';
  await new Promise((resolve) =>
    document.body.appendChild(frame).addEventListener('load', resolve),
  );
  const view = frame.contentWindow;
  const all = (selector, within = view.document) => [...within.querySelectorAll(selector)];
  const find = (selector) => all(selector)[0];
  const text = (selector) => find(selector).textContent;
  const click = (selector) => find(selector).click();

  async function until(isDone, what) {
    for (let tries = 0; !isDone(); tries++) {
      const problems = all('.problem:not(:empty)').map(({ textContent }) => textContent);
      if (tries > 3000 || (tries > 250 && problems.length > 0))
        throw new Error(`${what} never came. ${problems}`);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }
  const shown = (selector, words = '') =>
    until(() => find(selector)?.textContent.includes(words), `${selector} ${words}`);
  const settled = () => shown('#data-status:empty');

  function type(selector, value) {
    find(selector).value = value;
    for (const name of ['input', 'change'])
      find(selector).dispatchEvent(new view.Event(name, { bubbles: true }));
  }

  function drop(name, contents, input = '#data-file') {
    const transfer = new view.DataTransfer();
    transfer.items.add(new view.File([contents], name));
    find(input).files = transfer.files;
    find(input).dispatchEvent(new view.Event('change'));
    return settled();
  }

  /** The labels of a chart that run into another, or out of the chart. */
  function unreadableIn(chart) {
    const edge = chart.getBoundingClientRect();
    const boxes = all('text', chart).map((label) => [label, label.getBoundingClientRect()]);
    const touch = (a, b) =>
      a !== b && a.left < b.right && b.left < a.right && Math.abs(a.top - b.top) < a.height / 2;
    const isBad = (box) =>
      box.left < edge.left - 1 ||
      box.right > edge.right + 1 ||
      boxes.some(([, other]) => touch(box, other));
    return boxes.filter(([, box]) => isBad(box)).map(([label]) => label.textContent);
  }

  const numberIn = (words) => Number(words.replace('−', '-').replace(/[^-\d.]/g, ''));
  const effectIn = (figure) => ({
    kind: figure.dataset.kind,
    name: figure.querySelector('figcaption span').textContent,
    importance: numberIn(figure.querySelector('figcaption small').textContent),
    rise: figure.querySelector('.curve')?.getBBox().height,
    entries: Object.fromEntries(
      all('g > title', figure)
        .map(({ textContent }) => textContent.split(': '))
        .map(([name, value]) => [name, numberIn(value)]),
    ),
    labels: all('text', figure).map(({ textContent }) => textContent),
    unreadable: all('svg', figure).flatMap(unreadableIn),
  });

  let state = 1;
  const uniform = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const tools = {
    ...{ all, find, text, click, shown, type, drop, uniform },
    normal: () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform()),
    choose: (source) => (click(`[value=${source}]`), settled()),
    select: (selector, value) => (type(selector, value), settled()),
    table: (header, count, row) =>
      drop('table.csv', [header, ...Array.from({ length: count }, (_, at) => row(at))].join('\n')),
    async train(button = '#train') {
      click(button);
      await shown('#train:enabled');
      if (text('#training-problem')) throw new Error(text('#training-problem'));
    },
    async effects() {
      await shown('#effects figure');
      return all('#effects figure').map(effectIn);
    },
    /** What a button would download. */
    async saved(button) {
      let blob;
      view.URL.createObjectURL = (given) => void (blob = given);
      view.HTMLAnchorElement.prototype.click = () => undefined;
      click(button);
      await until(() => blob, `the download of ${button}`);
      return blob;
    },
    /** A list that grows by the name of each call that the page makes to its worker. */
    calls() {
      const names = [];
      const { postMessage } = view.Worker.prototype;
      view.Worker.prototype.postMessage = function (message) {
        names.push(message.name);
        postMessage.call(this, message);
      };
      return names;
    },
  };
  try {
    await shown('#data-status:empty');
    return await walk(tools);
  } finally {
    frame.remove();
  }
}

/** The source of an expression that takes a case's walk. */
export const walking = ({ walk }) => `(${walkInFrame})({ ${walk} }.walk)`;
