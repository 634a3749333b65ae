package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Ends each conditional stretch of code that holds a barrier with another barrier. Without one,
 * PoCL miscompiles branches there that only some work-items take. Jumps out of the stretch wait
 * until after the new barrier, so that all work-items reach it.
 */
public final class ClosingBarriers {
  private final Set<String> meeting;

  private Type result = Type.Scalar.VOID;
  private int labels;

  private ClosingBarriers(Set<String> meeting) {
    this.meeting = meeting;
  }

  /** Returns the same unit if it needs no further barrier. */
  public static Unit apply(Unit unit) {
    Set<String> meeting = unit.reaching(ClosingBarriers::isBarrier);
    if (meeting.isEmpty()) {
      return unit;
    }
    ClosingBarriers pass = new ClosingBarriers(meeting);
    Unit closed =
        unit.mapRoutines(
            routine -> {
              pass.result = routine.result();
              return meeting.contains(routine.name())
                  ? routine.withBody(pass.block(routine.body(), false))
                  : routine;
            });
    return pass.labels == 0 ? unit : closed;
  }

  private static boolean isBarrier(Node node) {
    return node instanceof Expr.Call call && call.builtIn().isBarrier();
  }

  private boolean meets(Node code) {
    return code.contains(node -> isBarrier(node) || Uses.calls(node, meeting::contains));
  }

  /**
   * A stretch runs to the end of its block, or to a place where a jump from before its last barrier
   * comes in.
   */
  private Stmt.Block block(Stmt.Block block, boolean isBranch) {
    List<Stmt> done = new ArrayList<>();
    List<Stmt> stretch = new ArrayList<>();
    boolean conditional = isBranch;
    for (Stmt part : block.statements()) {
      boolean meets = meets(part);
      boolean joins =
          part instanceof Stmt.Case
              || (part instanceof Stmt.Label label
                  && Stmt.of(stretch).all(Stmt.Goto.class).stream()
                          .filter(jump -> jump.label().equals(label.name()))
                          .count()
                      < block.all(Stmt.Goto.class).stream()
                          .filter(jump -> jump.label().equals(label.name()))
                          .count());
      if (meets || joins) {
        conditional |=
            Stream.concat(done.stream(), stretch.stream()).anyMatch(ClosingBarriers::leaves);
        (joins && conditional ? closed(stretch) : Stmt.of(stretch)).addTo(done);
        stretch.clear();
      }
      (meets || !stretch.isEmpty() ? stretch : done).add(meets ? inside(part) : part);
    }
    (conditional ? closed(stretch) : Stmt.of(stretch)).addTo(done);
    return new Stmt.Block(done, block.at());
  }

  private static boolean leaves(Stmt stmt) {
    return Jumps.returns(stmt)
        || Jumps.jumpsOut(stmt)
        || Jumps.breaks(stmt)
        || Jumps.continues(stmt);
  }

  private Stmt inside(Stmt stmt) {
    return stmt instanceof Stmt.Block plain
        ? block(plain, false)
        : stmt.map(
            new Rewriter() {
              @Override
              public Expr expr(Expr expr) {
                return expr;
              }

              @Override
              public Stmt stmt(Stmt part) {
                return part instanceof Stmt.Block body
                    ? ClosingBarriers.this.block(body, !(stmt instanceof Stmt.Loop))
                    : part;
              }
            });
  }

  private Stmt closed(List<Stmt> stretch) {
    Stmt code = Stmt.of(stretch);
    if (stretch.isEmpty()
        || (stretch.get(stretch.size() - 1) instanceof Stmt.Evaluate last
            && isBarrier(last.expr()))) {
      return code;
    }
    Delay delay = new Delay(code, "sluice_close" + ++labels);
    Stmt delayed = delay.stmt(code);
    Stmt barrier = Quote.stmt(code.at(), "barrier(CLK_LOCAL_MEM_FENCE);");
    return Stmt.of(
        delay.jumps.isEmpty()
            ? List.of(delayed, barrier)
            : Generated.concat(
                delay.declarations,
                List.of(delayed, new Stmt.Label(delay.end, code.at()), barrier),
                delay.jumps));
  }

  /** Makes each jump out of some code note its number, and go to the end of that code. */
  private final class Delay extends Rewriter {
    final String end;
    final Variable way = Variable.automatic("sluice_way", Type.Scalar.INT);
    final List<Stmt> declarations = new ArrayList<>(List.of(new Stmt.Declare(way, Expr.number(0))));
    final List<Stmt> jumps = new ArrayList<>();
    private final Set<String> own;
    private int loops;
    private int switches;

    Delay(Stmt code, String end) {
      this.end = end;
      own = code.all(Stmt.Label.class).stream().map(Stmt.Label::name).collect(Collectors.toSet());
    }

    @Override
    public Expr expr(Expr expr) {
      return expr;
    }

    @Override
    public Stmt stmt(Stmt stmt) {
      if (stmt instanceof Stmt.Return exit && exit.value() != null && result.isVoid()) {
        return Stmt.of(
            List.of(new Stmt.Evaluate(exit.value()), delayed(new Stmt.Return(null, exit.at()))));
      }
      if (stmt instanceof Stmt.Return exit && exit.value() != null) {
        Variable value = Variable.automatic("sluice_result", result.unqualified());
        declarations.add(new Stmt.Declare(value, null));
        return Quote.stmt(
            exit.at(),
            "$0 = $1; $2",
            value,
            exit.value(),
            delayed(new Stmt.Return(value.ref(), exit.at())));
      }
      if (stmt instanceof Stmt.Return
          || (stmt instanceof Stmt.Goto jump && !own.contains(jump.label()))
          || (stmt instanceof Stmt.Continue && loops == 0)
          || (stmt instanceof Stmt.Break && loops + switches == 0)) {
        return delayed(stmt);
      }
      int isLoop = stmt instanceof Stmt.Loop ? 1 : 0;
      int isSwitch = stmt instanceof Stmt.Switch ? 1 : 0;
      loops += isLoop;
      switches += isSwitch;
      Stmt inner = stmt.map(this);
      loops -= isLoop;
      switches -= isSwitch;
      return inner;
    }

    private Stmt delayed(Stmt jump) {
      jumps.add(Quote.stmt(jump.at(), "if ($0 == $1) { $2 }", way, jumps.size() + 1, jump));
      return Quote.stmt(jump.at(), "$0 = $1; goto $2;", way, jumps.size(), end);
    }
  }
}
