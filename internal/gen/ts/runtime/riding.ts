import { PkConnection } from "./connection.js";
import type { PkEnding, PkOptions, PkProtocol } from "./protocol.js";
import type { PkOutgoing } from "./session.js";
import type { PkTransport } from "./transports.js";

// A connection on which the messages of some pipes wait for other traffic, and share its packet.
export class PkRidingConnection<P, Sent extends keyof P = keyof P, Received extends keyof P = keyof P> extends PkConnection<P, Sent, Received> {
  private readonly ridingPipes: Set<keyof P>;
  private readonly riders: PkOutgoing[] = [];
  private rideWait: ReturnType<typeof setTimeout> | undefined;

  constructor(protocol: PkProtocol<P>, transport: PkTransport, options: PkOptions, ridingPipes: (keyof P)[]) {
    super(protocol, transport, options);
    this.ridingPipes = new Set(ridingPipes);
    void this.closed.then(() => clearTimeout(this.rideWait));
  }

  override send<Name extends Sent>(name: Name, value: P[Name]): boolean {
    const isAccepted = super.send(name, value);
    // On a connection with no session the pipe is reliable, and does not wait.
    const isUnreliable = this.gathered[this.gathered.length - 1]?.isReliable === false;
    if (isAccepted && isUnreliable && this.ridingPipes.has(name)) this.holdBackLast();
    return isAccepted;
  }

  override flush(): void {
    // Beside datagrams, a reliable message goes another way than riders do.
    if (this.gathered.some(({ isReliable }) => !isReliable || !this.stats.datagrams)) this.board();
    super.flush();
  }

  override close(reason = ""): Promise<PkEnding> {
    this.flushWithRiders();
    return super.close(reason);
  }

  // Takes the last message out of the next flush, and makes it a rider.
  private holdBackLast(): void {
    const maxRideWait = 60;
    this.riders.push(...this.gathered.splice(-1));
    this.rideWait ??= setTimeout(() => this.flushWithRiders(), maxRideWait);
    if (this.gathered.length === 0) {
      clearTimeout(this.flusher);
      this.flusher = undefined;
    }
  }

  // Adds the riders to the next flush.
  private board(): void {
    clearTimeout(this.rideWait);
    this.rideWait = undefined;
    this.gathered = this.gathered.concat(this.riders.splice(0));
  }

  private flushWithRiders(): void {
    this.board();
    this.flush();
  }
}
