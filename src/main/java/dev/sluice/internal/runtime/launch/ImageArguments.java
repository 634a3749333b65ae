package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.memory.Image;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.argument.BufferRules;
import dev.sluice.type.ElementType;
import dev.sluice.type.Sampler;
import org.jspecify.annotations.Nullable;

/** Checks images and samplers against a kernel's parameters. */
final class ImageArguments {

  private ImageArguments() {}

  /** Returns null if the parameter is no image of as many dimensions. */
  static @Nullable Argument image(
      Kernel kernel, BufferRules rules, Signature.Parameter parameter, Image image) {
    if (!takes(parameter, "image" + image.sizes().size() + "d_t")) {
      return null;
    }
    rules.requireOwn(
        image.region(), kernel.signature + ": the image for '" + parameter.name() + "'");
    ElementType<?> pixel = image.format().pixel();
    String right =
        image.format().isNormalized() || pixel.arrayType() == float[].class
            ? "f"
            : pixel.name().startsWith("u") ? "ui" : "i";
    kernel.program.built().parsed().routine(kernel.name()).stream()
        .flatMap(routine -> routine.body().all(Expr.Call.class).stream())
        .filter(
            call -> !call.arguments().isEmpty() && call.argument(0).refersTo(parameter.variable()))
        .forEach(
            call -> {
              String used =
                  switch (call.builtIn()) {
                    case READ_IMAGEF, READ_IMAGEH, WRITE_IMAGEF, WRITE_IMAGEH -> "f";
                    case READ_IMAGEI, WRITE_IMAGEI -> "i";
                    case READ_IMAGEUI, WRITE_IMAGEUI -> "ui";
                    default -> right;
                  };
              if (!used.equals(right)) {
                throw kernel.mistake(
                    "'"
                        + parameter.name()
                        + "' gets "
                        + image
                        + ", which needs read_image"
                        + right
                        + " and write_image"
                        + right
                        + ", but "
                        + call.at()
                        + " calls "
                        + call.name());
              }
            });
    return new Argument.Buffer(image.region(), pixel);
  }

  /** Returns null if the parameter is no sampler. */
  static @Nullable Argument sampler(Kernel kernel, Signature.Parameter parameter, Sampler sampler) {
    if (!takes(parameter, "sampler_t")) {
      return null;
    }
    if (!sampler.isNormalized()
        && (sampler.edge() == Sampler.Edge.REPEAT || sampler.edge() == Sampler.Edge.MIRROR)) {
      throw kernel.mistake(
          "'" + parameter.name() + "' gets " + sampler + ", whose edge needs normalized()");
    }
    return new Argument.Value(kernel.context.sampler(sampler));
  }

  private static boolean takes(Signature.Parameter parameter, String typeName) {
    return parameter.type().equals(Type.UNKNOWN)
        || parameter.type().bare().equals(new Type.Opaque(typeName));
  }
}
