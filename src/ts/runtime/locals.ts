// WebAssembly never drops a thread's locals, so all that they own would leak with each worker that
// stops. They therefore live in a block that outlasts the worker, and the next one goes on with them.
// For that to be sound, no thread-local may keep a JavaScript value.

/** Far more than the locals take. */
export const LOCALS_BLOCK_BYTES = 1 << 14;
const ALIGNMENT = 64;

interface Exports {
  __tls_base: { value: number };
  __wbindgen_externrefs: WebAssembly.Table;
}

/** Runs `action` with this thread's locals in `block`, which is zeros before its first use. */
export function withLocalsIn(
  block: number,
  { buffer }: WebAssembly.Memory,
  exports: unknown,
  action: () => void,
): void {
  const { __tls_base: base, __wbindgen_externrefs: table } = exports as Exports;
  // One local lists the free slots of the instance's table of JavaScript values, so its size is kept too.
  const header = new DataView(buffer, block);
  const own = base.value >>> 0;
  const slots = header.getUint32(0);
  const start = Math.ceil((block + 4) / ALIGNMENT) * ALIGNMENT;
  if (slots > 0) table.grow(slots - table.length);
  else new Uint8Array(buffer).copyWithin(start, own, own + block + LOCALS_BLOCK_BYTES - start);
  base.value = start;
  action();
  base.value = own;
  header.setUint32(0, table.length);
}
