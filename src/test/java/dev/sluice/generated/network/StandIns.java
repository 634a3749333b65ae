package dev.sluice.generated.network;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Digest;
import dev.sluice.generated.grammar.Initialisers;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Scope;
import dev.sluice.generated.grammar.Type;
import java.util.ArrayList;
import java.util.List;

/** Plain kernels for the ends of a channel whose stages shrinking has cut off. */
final class StandIns {
  private StandIns() {}

  static Kernel feeder(Network network, Link link) {
    Kernel kernel = kernel(network, "feed", link);
    Place n = kernel.count(Scalar.INT, link.written);
    Place out = Place.variable("out", link.type(), null);
    Place hash = Place.value("h", Type.ULONG, null);
    List<Code> fills = new ArrayList<>();
    for (Place scalar : out.scalars()) {
      Code fill =
          Code.of("$ = $; h = h * 5 + (h >> 7);\n", scalar.code(), Digest.into(scalar, hash));
      fills.add(fills.isEmpty() ? fill : fill.optional());
    }
    kernel.body =
        Code.of(
            "for (int t = 0; t < $; t++) {\n"
                + "ulong h = (t + 1) * 0x9e3779b97f4a7c15UL;\n"
                + "h ^= h >> 29;\n"
                + "$ = $;\n"
                + "$$$}\n"
                + "$",
            n.code(),
            link.type().declare("out"),
            Initialisers.zeros(link.type()),
            Code.all(fills),
            link.terminated ? "out |= 1;\n" : "",
            link.write(out, false),
            link.terminated ? "write_channel_intel(" + link.name + ", 0);\n" : "");
    return kernel;
  }

  static Kernel drain(Network network, Link link) {
    Kernel kernel = kernel(network, "drain", link);
    Place in = Place.variable("in", link.type(), null);
    boolean whole = link.type() instanceof Type.Num num && num.lanes() != 3;
    Place y = kernel.memory(whole ? link.type() : Type.ULONG, Network.most(link.written) + 1, true);
    Scope scope = new Scope(network.library);
    Code digest = whole ? Code.NONE : Digest.of(scope, in.scalars());
    kernel.body =
        Code.of(
            "for (int t = 0; $; t++) {\n$;\n$$$$[t] = $;\n}\n",
            link.terminated ? "" : Code.of("t < $", kernel.count(Scalar.INT, link.written).code()),
            link.type().declare("in"),
            link.read(in, false),
            link.terminated ? "if (in == 0) break;\n" : "",
            digest,
            y.code(),
            (whole ? in : scope.last()).code());
    return kernel;
  }

  /** It runs in the rounds in which the channel's writer does. */
  private static Kernel kernel(Network network, String prefix, Link link) {
    Kernel kernel = new Kernel(network, prefix);
    for (int r = 0; r < kernel.launched.length; r++) {
      kernel.launched[r] = link.hasWriterIn[r];
    }
    return kernel;
  }
}
