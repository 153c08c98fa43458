export async function compileResponse(response: Response): Promise<WebAssembly.Module> {
  const where = response.url || 'the server';
  const type = response.headers.get('content-type');
  if (!response.ok) throw new Error(`${where} answered ${response.status}`);
  // A single-page app's server answers every unknown path with the app.
  if (type?.startsWith('text/html')) {
    throw new Error(
      `${where} gave a web page: serve the file there, or pass its URL to init() of 'symsgd/manual'`,
    );
  }
  return type === 'application/wasm'
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}
