package dev.sluice.generated.network;

import dev.sluice.generated.design.Draft;
import dev.sluice.generated.design.Settings;
import dev.sluice.generated.grammar.Dice;
import dev.sluice.generated.grammar.Feature;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * Makes the program of a seed. Every fourth gives mutated designs, and the others random networks.
 */
public final class Generator {
  private static final int NETWORKS_OF_A_PROGRAM = 6;
  private static final int DESIGNS_OF_A_PROGRAM = 2;
  private static final String CHANNELS = "#pragma OPENCL EXTENSION cl_intel_channels : enable\n";
  private static final String NO_CONTRACTION = "#pragma OPENCL FP_CONTRACT OFF\n";

  private Generator() {}

  /**
   * Returns a program without cycles, whose kernels can run one after the other.
   *
   * @param without features to leave out, such as those of a fault that is already known
   */
  public static Draft acyclic(long seed, Set<Feature> without) {
    Dice dice = new Dice(seed);
    boolean eager = dice.chance(50);
    // With default settings, only a long stream runs in chunks.
    boolean isLong = !eager && dice.chance(15);
    boolean contracts = dice.chance(40);
    boolean checked = dice.chance(60);
    Set<Feature> forbidden = EnumSet.noneOf(Feature.class);
    forbidden.addAll(without);
    String options =
        dice.chance(80)
            ? ""
            : dice.oneOf(
                "-cl-std=CL1.2", "-w", "-cl-finite-math-only", "-cl-single-precision-constant");
    dice.singlePrecisionConstants = options.contains("single");
    List<Draft.Part> parts = new ArrayList<>();
    if (seed % 4 == 1) {
      List<Recipes.Recipe> recipes =
          dice.shuffled(Recipes.ALL).stream()
              .filter(recipe -> recipe.mayContract() || !contracts)
              .toList();
      for (Recipes.Recipe recipe : recipes.subList(0, isLong ? 1 : DESIGNS_OF_A_PROGRAM)) {
        dice.chooseFeatures(forbidden);
        parts.add(Mutant.of(dice, recipe, isLong ? 64 : 1));
      }
    } else {
      if (dice.chance(8)) {
        // These options change no integer, but let a compiler reorder more.
        options =
            dice.oneOf("-cl-unsafe-math-optimizations", "-cl-fast-relaxed-math", "-cl-mad-enable");
        forbidden.add(Feature.FLOATS);
      }
      for (int i = 0; i < (isLong ? 1 : NETWORKS_OF_A_PROGRAM); i++) {
        dice.chooseFeatures(forbidden);
        int length = 48 * (isLong ? dice.between(600, 1400) : dice.oneOf(1, 2, 4, 4, 6, 12));
        int stages = dice.chance(35) ? dice.between(2, 4) : dice.between(6, 14);
        parts.add(new Network(dice, length, stages, false).part());
      }
      if (dice.chance(50)) {
        dice.chooseFeatures(forbidden);
        parts.add(new Network(dice, 24, 1, false).part());
      }
    }
    // Without the driver's optimiser, a program takes about half the time.
    options = dice.chance(25) ? (options + " -cl-opt-disable").trim() : options;
    return new Draft(
        CHANNELS + (contracts ? "" : NO_CONTRACTION), new Settings(options, eager, checked), parts);
  }

  /**
   * Returns a small program with cycles, polls and autorun kernels, for Intel's emulator. Its
   * kernels spin while they wait, so they are few and their streams are short.
   */
  public static Draft cyclic(long seed) {
    Dice dice = new Dice(seed);
    dice.chooseFeatures(EnumSet.of(Feature.NO_INITIALISERS));
    Draft.Part part = new Network(dice, 24, dice.between(2, 4), true).part();
    return new Draft(
        CHANNELS + NO_CONTRACTION, new Settings("", dice.chance(50), false), List.of(part));
  }
}
