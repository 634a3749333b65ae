package dev.sluice.generated.network;

import dev.sluice.generated.design.Call;
import dev.sluice.generated.design.Code;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Feature;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Type;
import java.util.List;

/**
 * A stage that sends an element for each that it reads, for ever, and keeps its state from launch
 * to launch. It is a launched kernel, an autorun kernel, or a chain of compute units.
 */
final class EndlessStage {
  private EndlessStage() {}

  static Network.Stage of(Network network, Link input) {
    Dice dice = network.dice;
    dice.keepFeatures(dice.oneOf(35, 60));
    Kernel kernel = new Kernel(network, "endless");
    int units = network.forEmulator ? dice.oneOf(1, 1, 2) : dice.oneOf(1, 1, 2, 3);
    Link output =
        new Link(network, input.element, 0, false, input.take((round, offered) -> offered));
    boolean once =
        network.rounds.size() == 1
            && network.rounds.get(0).times() == 1
            && network.rounds.get(0).together();
    if (units == 1 && once && !network.forEmulator && dice.chance(50)) {
      kernel.kind = Call.Kind.WAITING;
    } else {
      kernel.kind = Call.Kind.AUTORUN;
      kernel.global = round -> List.of(units);
      kernel.attributes =
          "__attribute__((max_global_work_dim(0))) __attribute__((autorun))"
              + (units == 1 ? "\n" : " __attribute__((num_compute_units(" + units + ")))\n");
    }
    Scope outer = network.library.scope();
    if (units > 1) {
      outer.add(Place.value("((int)get_compute_id(0))", Type.INT, Range.of(0, units - 1)));
    }
    Scope control = outer.inner();
    boolean restarts = kernel.kind == Call.Kind.AUTORUN && dice.chance(20);
    if (restarts) {
      // A large array starts as zeros only once.
      dice.drop(Feature.NO_INITIALISERS);
    }
    Place tick = control.add(Place.value(dice.name("t"), Type.INT, Range.of(0, input.total())));
    Computation computation = new Computation(outer, control, tick, dice.between(0, 2));
    Scope scope = control.inner();
    Place in = scope.add(Place.variable(dice.name("in"), input.element, null).readOnly());
    Place out = Place.variable(dice.name("out"), input.element, null);
    Code read = input.read(in, false);
    Code write = output.write(out, false);
    if (units > 1) {
      String between = dice.name("c");
      kernel.before.add(Code.of("channel $ $[$];\n", input.element, between, units));
      read =
          Code.of(
              "if (get_compute_id(0) == 0) $else $ = read_channel_intel($[get_compute_id(0)]);\n",
              read,
              in.code(),
              between);
      write =
          Code.of(
              "if (get_compute_id(0) == $) $else write_channel_intel($[get_compute_id(0) + 1],"
                  + " $);\n",
              units - 1,
              write,
              between,
              out.code());
    }
    Code statements = computation.body(scope, dice.between(0, 3), false);
    kernel.body =
        Code.of(
            "$for (int $ = 0;$; $++) {\n$;\n$$$$$}\n",
            computation.declarations(),
            tick.code(),
            restarts
                ? " " + tick.code() + " < " + Math.min(input.total() + 1, dice.between(1, 20))
                : "",
            tick.code(),
            in.type().declare(in.root()),
            read,
            statements,
            Computation.packet(scope, out, scope.last()),
            write,
            computation.lateSteps(scope));
    return new Network.Stage(List.of(kernel), List.of(input), List.of(output));
  }
}
