// `#decoders` for a bundler or a page: a script, so that there is no other file to copy or serve.

/** Put here by the build. */
declare const DECODERS_GZIP_BASE64: string;

export async function loadDecoders(): Promise<WebAssembly.Module> {
  const text = atob(DECODERS_GZIP_BASE64);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const plain = new Blob([packed]).stream().pipeThrough(new DecompressionStream('gzip'));
  return WebAssembly.compile(await new Response(plain).arrayBuffer());
}
