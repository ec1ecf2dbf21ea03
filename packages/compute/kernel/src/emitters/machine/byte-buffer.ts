// A growing array of little-endian bytes.

const INITIAL_BYTES = 4096;

export class ByteBuffer {
  length = 0;
  private bytes = new Uint8Array(INITIAL_BYTES);

  /** Appends the low 8 bits. */
  byte(value: number): void {
    if (this.length === this.bytes.length) this.grow();
    this.bytes[this.length++] = value;
  }

  /** Appends the low 32 bits. */
  word(value: number): void {
    if (this.length + 4 > this.bytes.length) this.grow();
    this.setWord(this.length, value);
    this.length += 4;
  }

  setWord(at: number, value: number): void {
    const { bytes } = this;
    bytes[at] = value;
    bytes[at + 1] = value >> 8;
    bytes[at + 2] = value >> 16;
    bytes[at + 3] = value >> 24;
  }

  finish(): Uint8Array {
    return this.bytes.slice(0, this.length);
  }

  private grow(): void {
    const larger = new Uint8Array(this.bytes.length * 4);
    larger.set(this.bytes);
    this.bytes = larger;
  }
}
