const EVERY_MS = 250;
const LONGEST = 8000;
/** A secret is hidden only if it is whole, so a piece does not end within what may be one. */
const OPEN_WORD = /[!-~]{1,256}$/;

/** Gathers tokens into a few pieces a second, as each piece of output is a commit. */
export class Pieces {
  private text = '';
  private timer?: NodeJS.Timeout;

  constructor(private readonly emit: (text: string) => Promise<void>) {}

  async add(token: string): Promise<void> {
    this.text += token;
    if (this.text.length > LONGEST) await this.sendWords();
    else this.timer ??= setTimeout(() => void this.sendWords().catch(() => undefined), EVERY_MS);
  }

  end(): Promise<void> {
    return this.send(this.text.length);
  }

  private sendWords(): Promise<void> {
    return this.send(this.text.length - (OPEN_WORD.exec(this.text.slice(-256))?.[0].length ?? 0));
  }

  private async send(length: number): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const ready = this.text.slice(0, length);
    this.text = this.text.slice(length);
    for (const [piece] of ready.matchAll(/[^]{1,16000}/gu)) await this.emit(piece);
  }
}
