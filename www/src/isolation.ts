// Threads on a host that sets no headers: a service worker adds them, from the next load on.
/** Kept in the history entry. Session storage can be stale after a change of isolation. */
const TRIED = 'symsgd-isolation-tried';
const PATIENCE_MS = 4000;

/** Resolves with whether the page is being loaded again, which it is at most once. */
export async function reloadsIsolated(): Promise<boolean> {
  try {
    const wasTried = history.state === TRIED;
    history.replaceState(null, '');
    if (crossOriginIsolated || wasTried) return false;
    const { serviceWorker } = navigator;
    const isReady = await Promise.race([
      serviceWorker.register('./coi-serviceworker.js').then(() => serviceWorker.ready),
      new Promise((resolve) => setTimeout(resolve, PATIENCE_MS)),
    ]);
    if (!isReady) return false;
    history.replaceState(TRIED, '');
    location.reload();
    return true;
  } catch {
    // Plain HTTP has no service workers, and a browser may refuse them.
    return false;
  }
}
