package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;

/** A port's ring in a kernel that counts the elements which it moves. */
final class RingEnd {
  final Port port;
  final Builder.Register moved;

  private final Builder out;
  private final Storage storage;
  private final Value base;
  private final Value first;
  private final Value mask;

  /** Whether its elements lie where its reader finds them without a store. */
  private final Value isShared;

  /** Writes the loads of what the job says of a ring. */
  RingEnd(Builder out, StageLayout stage, Port port, Value movedBefore) {
    this.out = out;
    this.port = port;
    int number = stage.ports.indexOf(port);
    Frame.At job = stage.jobWords();
    storage =
        stage.borrowers.contains(number) ? Role.ELEMENTS.storage(number) : Role.ARENA.storage();
    base = job.get(out, Job.End.BASE.of(number));
    first = job.get(out, Job.End.FIRST.of(number));
    mask = job.get(out, Job.End.MASK.of(number));
    isShared =
        stage.forwards(port) ? job.get(out, Job.End.SHARED.of(number)).as(BOOL) : Value.FALSE;
    moved = out.register("moved", movedBefore);
  }

  /** Returns the position after so many elements, which goes on beyond the ring's end. */
  Value position(Value count) {
    return first.plus(count);
  }

  /** Returns the place of the element at a position. */
  MemoryAccess.Place element(Value position) {
    return new MemoryAccess.Place(
        storage,
        base.plus(position.and(mask).as(LONG).times(port.bytes())),
        (int) Long.lowestOneBit(port.bytes() | Layout.LARGEST_ALIGNMENT));
  }

  /** Writes a transfer as loads or stores of the element that follows so many. */
  void move(Copier copier, Effect.Transfer transfer, Value count) {
    out.when(isShared.not(), () -> moveAt(copier, transfer, element(position(count))));
  }

  void moveAt(Copier copier, Effect.Transfer transfer, MemoryAccess.Place element) {
    for (Effect.Piece piece : transfer.pieces()) {
      if (port.writes()) {
        out.store(element.plus(piece.offset()), copier.value(piece.value()));
      } else {
        copier.bind(piece.value(), out.load(piece.value().type, element.plus(piece.offset())));
      }
    }
  }
}
