// Reads the wire format of protocol buffers. A general library takes longer to import, and to set up ONNX's schema,
// than a small model takes to load.
import { forEachPaced } from '@tsdnn/primitives/lowering';

export const VARINT = 0;
export const FIXED_64 = 1;
export const DELIMITED = 2;
export const FIXED_32 = 5;

export const MAX_VARINT_BYTES = 10;
/** The 49 bits of this many fit a JavaScript number. */
const EXACT_VARINT_BYTES = 7;

/** The limit of Google's own parsers. */
const MAX_DEPTH = 100;

/** By field number: what reads that field into the message. Other fields are skipped. */
export type Fields<Message> = Readonly<Record<number, (message: Message, reader: WireReader) => unknown>>;

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

/** Each method reads the current field, and throws if the bytes do not hold what it expects. */
export class WireReader {
  private readonly view: DataView;
  private position = 0;
  /** Of the innermost message or packed list. */
  private end: number;
  private wireType = DELIMITED;
  private depth = 0;
  /** Each reads one message that `later` has passed over. */
  private readonly deferred: (() => void)[] = [];

  private constructor(private readonly source: Uint8Array) {
    this.view = new DataView(source.buffer, source.byteOffset, source.length);
    this.end = source.length;
  }

  /** The result's byte arrays are views of `source`. */
  static async decode<Message>(source: Uint8Array, fields: Fields<Message>, message: Message): Promise<Message> {
    const reader = new WireReader(source);
    reader.deferred.push(() => reader.readFields(fields, message));
    // An array is walked to its end while it grows.
    await forEachPaced(reader.deferred, (read) => read());
    return message;
  }

  /** Adds to what `message` already holds. */
  message<Message>(fields: Fields<Message>, message: Message): Message {
    if (++this.depth > MAX_DEPTH) throw new Error(`its messages nest deeper than ${MAX_DEPTH}`);
    const outerEnd = this.enter();
    this.readFields(fields, message);
    this.end = outerEnd;
    this.depth--;
    return message;
  }

  /** The same, but only by the end of `decode`, so that the event loop turns between the many nodes of a graph. */
  later<Message>(fields: Fields<Message>, message: Message): Message {
    const { position, end, depth } = this;
    this.expect(DELIMITED);
    this.skip();
    this.deferred.push(() => {
      this.position = position;
      this.end = end;
      this.depth = depth;
      this.wireType = DELIMITED;
      this.message(fields, message);
    });
    return message;
  }

  bytes(): Uint8Array {
    this.expect(DELIMITED);
    return this.source.subarray(this.advance(this.varint()), this.position);
  }

  string(): string {
    return utf8.decode(this.bytes());
  }

  float(): number {
    this.expect(FIXED_32);
    return this.view.getFloat32(this.advance(4), true);
  }

  int32(): number {
    this.expect(VARINT);
    const start = this.position;
    const value = this.varint();
    return this.position - start <= EXACT_VARINT_BYTES ? value | 0 : Number(BigInt.asIntN(32, this.wideSince(start)));
  }

  int64(): bigint {
    this.expect(VARINT);
    const start = this.position;
    const value = this.varint();
    return this.position - start <= EXACT_VARINT_BYTES ? BigInt(value) : BigInt.asIntN(64, this.wideSince(start));
  }

  /** Appends the field's one number, or all of them if it is packed. */
  list<Kind extends 'float' | 'int32' | 'int64'>(kind: Kind, items: ReturnType<WireReader[Kind]>[]): void {
    const read = this[kind] as () => ReturnType<WireReader[Kind]>;
    if (this.wireType !== DELIMITED) {
      items.push(read.call(this));
      return;
    }
    const outerEnd = this.enter();
    this.wireType = kind === 'float' ? FIXED_32 : VARINT;
    while (this.position < this.end) items.push(read.call(this));
    this.end = outerEnd;
  }

  /** The bytes of the field's one float or double, or of all of them if it is packed. */
  floatBytes(): Uint8Array {
    if (this.wireType !== FIXED_32 && this.wireType !== FIXED_64) return this.bytes();
    return this.source.subarray(this.advance(this.wireType === FIXED_32 ? 4 : 8), this.position);
  }

  private readFields<Message>(fields: Fields<Message>, message: Message): Message {
    while (this.position < this.end) {
      const tag = this.varint();
      if (tag < 8 || tag >= 2 ** 32) throw new Error(`no field has the tag ${tag}`);
      this.wireType = tag & 7;
      const read = fields[tag >>> 3];
      if (read) read(message, this);
      else this.skip();
    }
    return message;
  }

  /** Narrows the reader to the current field, and returns the end that it had. */
  private enter(): number {
    this.expect(DELIMITED);
    const outerEnd = this.end;
    const start = this.advance(this.varint());
    this.end = this.position;
    this.position = start;
    return outerEnd;
  }

  private skip(): void {
    if (this.wireType === VARINT) this.varint();
    else if (this.wireType === FIXED_64) this.advance(8);
    else if (this.wireType === FIXED_32) this.advance(4);
    else {
      this.expect(DELIMITED);
      this.advance(this.varint());
    }
  }

  private expect(wireType: number): void {
    if (this.wireType !== wireType) throw new Error(`a field has the wire type ${this.wireType}, not ${wireType}`);
  }

  /** Returns where the bytes start. */
  private advance(count: number): number {
    const start = this.position;
    if (count > this.end - start) throw new Error('a field reaches past its end');
    this.position = start + count;
    return start;
  }

  /** It is rounded if it is longer than `EXACT_VARINT_BYTES`. */
  private varint(): number {
    const { source, position } = this;
    const limit = Math.min(this.end, position + MAX_VARINT_BYTES);
    let value = 0;
    for (let at = position, weight = 1; at < limit; at++, weight *= 0x80) {
      const byte = source[at];
      value += (byte & 0x7f) * weight;
      if (byte >= 0x80) continue;
      this.position = at + 1;
      return value;
    }
    throw new Error('a number has no end');
  }

  /** The exact value of the varint that was just read. */
  private wideSince(start: number): bigint {
    let value = 0n;
    for (let at = this.position - 1; at >= start; at--) value = (value << 7n) | BigInt(this.source[at] & 0x7f);
    return value;
  }
}
