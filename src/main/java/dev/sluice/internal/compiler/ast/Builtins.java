package dev.sluice.internal.compiler.ast;

import static java.util.stream.Collectors.joining;

import dev.sluice.type.ElementType;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What OpenCL C declares by itself: type names, constants, and the result types of functions. */
public final class Builtins {
  /** The functions whose answer depends on where a work-item stands in its range. */
  public static final Set<String> WORK_ITEM_FUNCTIONS =
      words(
          "get_work_dim get_global_size get_global_id get_local_size get_enqueued_local_size"
              + " get_local_id get_num_groups get_group_id get_global_offset get_global_linear_id"
              + " get_local_linear_id");

  private static final Set<String> OPAQUE =
      words(
          "image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image2d_depth_t"
              + " image2d_array_depth_t image2d_msaa_t image2d_array_msaa_t image2d_msaa_depth_t"
              + " image2d_array_msaa_depth_t image3d_t sampler_t event_t queue_t ndrange_t"
              + " clk_event_t reserve_id_t cl_mem_fence_flags memory_order memory_scope"
              + " kernel_enqueue_flags_t clk_profiling_info atomic_int atomic_uint atomic_long"
              + " atomic_ulong atomic_float atomic_double atomic_flag atomic_size_t atomic_intptr_t"
              + " atomic_uintptr_t atomic_ptrdiff_t");
  private static final Set<String> LIKE_FIRST =
      words(
          "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign"
              + " cos cosh cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod"
              + " fract frexp hypot ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag"
              + " minmag modf nextafter pow pown powr remainder remquo rint rootn round rsqrt sin"
              + " sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc degrees radians mix sign cross"
              + " normalize fast_normalize add_sat hadd rhadd clz ctz mad_hi mad_sat mul_hi rotate"
              + " sub_sat popcount mad24 mul24 bitselect select min max clamp __fpga_reg"
              + " work_group_broadcast sub_group_broadcast");
  private static final Set<String> TESTS =
      words(
          "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite"
              + " isinf isnan isnormal isordered isunordered signbit");
  private static final Set<String> GIVE_INT =
      words(
          "any all printf work_group_all work_group_any read_pipe write_pipe enqueue_kernel"
              + " enqueue_marker get_compute_id get_image_width get_image_height get_image_depth");
  private static final Set<String> GIVE_UINT =
      words(
          "get_work_dim get_pipe_num_packets get_pipe_max_packets get_sub_group_size"
              + " get_max_sub_group_size get_num_sub_groups get_sub_group_id"
              + " get_sub_group_local_id");
  private static final Map<String, Type> TYPES = new HashMap<>();

  static {
    for (Type.Scalar scalar : Type.Scalar.values()) {
      TYPES.put(scalar.spelling(), scalar);
      for (int width : new int[] {2, 3, 4, 8, 16}) {
        if (ElementType.named(scalar.spelling()).isPresent()) {
          TYPES.put(scalar.spelling() + width, new Type.Vector(scalar, width));
        }
      }
    }
    TYPES.put("_Bool", Type.Scalar.BOOL);
    OPAQUE.forEach(name -> TYPES.put(name, new Type.Opaque(name)));
  }

  private Builtins() {}

  /** Returns the set of the words in a text. */
  public static Set<String> words(String text) {
    return Set.of(text.split(" "));
  }

  public static Optional<Type> type(String name) {
    return Optional.ofNullable(TYPES.get(name));
  }

  /** Returns the type that an {@code atomic_int} or one of its kin holds. */
  public static Optional<Type> atomicValue(Type type) {
    if (!(type.bare() instanceof Type.Opaque opaque) || !opaque.name().startsWith("atomic_")) {
      return Optional.empty();
    }
    return type(
        opaque.name().equals("atomic_flag") ? "int" : opaque.name().substring("atomic_".length()));
  }

  public static boolean isBarrier(Expr.Call call) {
    return call.name().equals("barrier") || call.name().equals("work_group_barrier");
  }

  public static boolean isAtomic(Expr.Call call) {
    return call.name().startsWith("atomic_") || call.name().startsWith("atom_");
  }

  /** Returns whether a built-in function computes its result from its arguments' values alone. */
  public static boolean isPure(Expr.Call call) {
    String name = call.name();
    boolean computes =
        (LIKE_FIRST.contains(name) && !name.contains("_group_"))
            || TESTS.contains(name)
            || Stream.of("convert_", "as_", "native_", "half_", "fast_", "shuffle", "abs")
                .anyMatch(name::startsWith)
            || words("any all dot length distance step smoothstep upsample ilogb nan")
                .contains(name);
    return computes
        && call.arguments().stream().noneMatch(argument -> Types.isAddress(Types.of(argument)));
  }

  static Type constant(String name) {
    return switch (name) {
      case "true",
          "false",
          "INT_MAX",
          "INT_MIN",
          "CHAR_BIT",
          "CHAR_MAX",
          "CHAR_MIN",
          "UCHAR_MAX",
          "SHRT_MAX",
          "SHRT_MIN",
          "USHRT_MAX" ->
          Type.Scalar.INT;
      case "UINT_MAX" -> Type.Scalar.UINT;
      case "LONG_MAX", "LONG_MIN" -> Type.Scalar.LONG;
      case "ULONG_MAX" -> Type.Scalar.ULONG;
      case "FLT_MAX", "FLT_MIN", "FLT_EPSILON", "MAXFLOAT", "HUGE_VALF", "INFINITY", "NAN" ->
          Type.Scalar.FLOAT;
      case "DBL_MAX", "DBL_MIN", "DBL_EPSILON", "HUGE_VAL" -> Type.Scalar.DOUBLE;
      case "NULL" -> new Type.Pointer(Type.Scalar.VOID);
      default ->
          !name.startsWith("M_") || name.endsWith("_H")
              ? Type.UNKNOWN
              : name.endsWith("_F") ? Type.Scalar.FLOAT : Type.Scalar.DOUBLE;
    };
  }

  static Type result(Expr.Call call) {
    String name = call.name();
    if (GIVE_INT.contains(name)) {
      return Type.Scalar.INT;
    }
    if (GIVE_UINT.contains(name)) {
      return Type.Scalar.UINT;
    }
    if (WORK_ITEM_FUNCTIONS.contains(name)) {
      return Type.Scalar.SIZE_T;
    }
    if (name.startsWith("convert_") || name.startsWith("as_")) {
      return type(name.split("_", -1)[1]).orElse(Type.UNKNOWN);
    }
    if (call.arguments().isEmpty()) {
      return Type.UNKNOWN;
    }
    Type first = Types.value(Types.of(call.argument(0)));
    if (LIKE_FIRST.contains(name)
        || Stream.of(
                "native_",
                "half_",
                "work_group_reduce_",
                "work_group_scan_",
                "sub_group_reduce_",
                "sub_group_scan_")
            .anyMatch(name::startsWith)) {
      return first;
    }
    if (TESTS.contains(name)) {
      return Types.test(first);
    }
    if (name.startsWith("read_channel_")) {
      return first.bare() instanceof Type.Channel channel ? channel.element() : Type.UNKNOWN;
    }
    if (name.startsWith("write_channel_nb")
        || name.startsWith("atomic_compare_exchange")
        || name.startsWith("atomic_flag_test")) {
      return Type.Scalar.BOOL;
    }
    if (isAtomic(call)) {
      return atomicValue(first.pointee()).orElse(first.pointee().unqualified());
    }
    return byShape(call, first);
  }

  private static Type byShape(Expr.Call call, Type first) {
    String name = call.name();
    Supplier<Type> last = () -> Types.value(Types.of(call.argument(call.arguments().size() - 1)));
    if (name.startsWith("vload")) {
      Type.Scalar element =
          name.contains("half") ? Type.Scalar.FLOAT : last.get().pointee().scalar();
      return type(element.spelling()
              + name.chars()
                  .filter(Character::isDigit)
                  .mapToObj(Character::toString)
                  .collect(joining()))
          .orElse(Type.UNKNOWN);
    }
    Type.Scalar scalar = first.scalar();
    return switch (name) {
      case "read_imagef" -> new Type.Vector(Type.Scalar.FLOAT, 4);
      case "read_imagei" -> new Type.Vector(Type.Scalar.INT, 4);
      case "read_imageui" -> new Type.Vector(Type.Scalar.UINT, 4);
      case "to_global", "to_local", "to_private" ->
          new Type.Pointer(
              first.pointee().in(Space.valueOf(name.substring(3).toUpperCase(Locale.ROOT))));
      default ->
          scalar == Type.Scalar.VOID
              ? Type.UNKNOWN
              : switch (name) {
                case "abs", "abs_diff" ->
                    Type.of(Type.Scalar.integer(scalar.bytes(), true), first.lanes());
                case "upsample" ->
                    Type.of(
                        Type.Scalar.integer(2 * scalar.bytes(), scalar.isUnsigned()),
                        first.lanes());
                case "ilogb" -> Type.of(Type.Scalar.INT, first.lanes());
                case "dot", "length", "distance", "fast_length", "fast_distance" -> scalar;
                case "step", "smoothstep" -> last.get();
                case "shuffle", "shuffle2" -> Type.of(scalar, last.get().lanes());
                default -> Type.UNKNOWN;
              };
    };
  }
}
