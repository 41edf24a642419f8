/** An exact fraction, not reduced, with a positive denominator. */
export class Ratio {
  readonly top: bigint;
  readonly bottom: bigint;

  constructor(top: bigint, bottom = 1n) {
    [this.top, this.bottom] = bottom < 0n ? [-top, -bottom] : [top, bottom];
    if (this.top % this.bottom === 0n) [this.top, this.bottom] = [this.top / this.bottom, 1n];
  }

  /** From a decimal such as `1.5e3`. The caller bounds the exponent. */
  static parse(text: string): Ratio {
    const [digits = '', exponent = '0'] = text.toLowerCase().split('e');
    const [whole = '', fraction = ''] = digits.split('.');
    return new Ratio(BigInt(whole + fraction)).times(
      new Ratio(10n).toPower(Number(exponent) - fraction.length),
    );
  }

  get isInteger(): boolean {
    return this.bottom === 1n;
  }

  get sign(): number {
    return Math.sign(Number(this.top));
  }

  /** A measure of the cost of arithmetic on this ratio. */
  get hexDigits(): number {
    return this.top.toString(16).length + this.bottom.toString(16).length;
  }

  plus({ top, bottom }: Ratio): Ratio {
    return new Ratio(this.top * bottom + top * this.bottom, this.bottom * bottom);
  }

  minus(other: Ratio): Ratio {
    return this.plus(other.negated());
  }

  times({ top, bottom }: Ratio): Ratio {
    return new Ratio(this.top * top, this.bottom * bottom);
  }

  dividedBy({ top, bottom }: Ratio): Ratio {
    return new Ratio(this.top * bottom, this.bottom * top);
  }

  toPower(exponent: number): Ratio {
    const [top, bottom] = exponent < 0 ? [this.bottom, this.top] : [this.top, this.bottom];
    return new Ratio(top ** BigInt(Math.abs(exponent)), bottom ** BigInt(Math.abs(exponent)));
  }

  negated(): Ratio {
    return new Ratio(-this.top, this.bottom);
  }

  abs(): Ratio {
    return this.sign < 0 ? this.negated() : this;
  }

  floor(): Ratio {
    return new Ratio(this.top / this.bottom - (this.sign < 0 && !this.isInteger ? 1n : 0n));
  }

  /** Halves round away from zero. */
  round(digits: number): Ratio {
    const scale = new Ratio(10n).toPower(digits);
    const size = this.abs().times(scale).plus(new Ratio(1n, 2n)).floor().dividedBy(scale);
    return this.sign < 0 ? size.negated() : size;
  }

  toNumber(): number {
    if (this.isInteger) return Number(this.top);
    // Enough places for 40 significant digits, whatever the sizes of the two parts.
    const places = Math.max(
      0,
      40 + Math.ceil(1.21 * (this.bottom.toString(16).length - this.top.toString(16).length)),
    );
    return Number(`${(this.top * 10n ** BigInt(places)) / this.bottom}e-${places}`);
  }
}
