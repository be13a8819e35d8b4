// The card's line to the server. The server stores a repeated answer once, so a lost request is simply sent again.

const RETRY_MS = 1000;
const PATIENCE_MS = 15000;

class Line {
  // `onTrouble` gets true when the server stops answering, and false when it is back.
  constructor(address, onTrouble) {
    Object.assign(this, { address, onTrouble, down: false });
  }

  // The reply, with its HTTP status. It waits for as long as the connection is down, while `wanted` says so.
  async send(message, wanted) {
    for (;;) {
      try {
        const response = await fetch(this.address, {
          method: "POST",
          headers: { "Content-Type": "application/json" },
          body: JSON.stringify(message),
          signal: AbortSignal.timeout(PATIENCE_MS),
        });
        // A proxy's own error page is not JSON, and counts as no connection.
        const reply = { ...(await response.json()), status: response.status };
        this.setDown(false);
        return reply;
      } catch {
        this.setDown(true);
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
        if (!wanted()) return null;
      }
    }
  }

  setDown(down) {
    if (down || this.down) this.onTrouble((this.down = down));
  }
}
