/** Stands alone, because strangers get none of the portal's files. */
export function signInPage(wasRefused: boolean): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>Sign in · Slicework</title>
<style>
  body { font: 15px/1.5 system-ui, sans-serif; display: grid; place-items: center; min-height: 90vh; margin: 0 }
  main { width: min(26rem, 90vw) }
  label { display: block; font-weight: 600; margin-bottom: .25rem }
  input, button { font: inherit; box-sizing: border-box; width: 100%; padding: .5rem .75rem; border-radius: 6px }
  input { border: 1px solid GrayText }
  button { margin-top: .75rem; border: 0; color: #fff; background: #3b5bdb; font-weight: 600; cursor: pointer }
  [role=alert] { color: light-dark(#c92a2a, #ff8787) }
</style>
<main>
  <h1>Sign in to Slicework</h1>
  <p>Open the link that the server printed when it started, or paste its token. The token is
  <code>SLICEWORK_TOKEN</code> if that is set, and otherwise in the file <code>token</code> in the data folder.</p>
  ${wasRefused ? '<p role="alert">That is not this server’s token.</p>' : ''}
  <form method="get">
    <label for="token">Token</label>
    <input id="token" name="token" type="password" autocomplete="off" required autofocus>
    <button>Sign in</button>
  </form>
</main>
</html>`;
}
