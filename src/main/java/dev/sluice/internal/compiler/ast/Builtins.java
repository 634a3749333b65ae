package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.language.Space;
import dev.sluice.type.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What OpenCL C declares by itself: type names, constants, and the result types of functions. */
public final class Builtins {

  private static final Set<String> OPAQUE =
      words(
          "image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image2d_depth_t"
              + " image2d_array_depth_t image2d_msaa_t image2d_array_msaa_t image2d_msaa_depth_t"
              + " image2d_array_msaa_depth_t image3d_t sampler_t event_t queue_t ndrange_t"
              + " clk_event_t reserve_id_t cl_mem_fence_flags memory_order memory_scope"
              + " kernel_enqueue_flags_t clk_profiling_info atomic_int atomic_uint atomic_long"
              + " atomic_ulong atomic_float atomic_double atomic_flag atomic_size_t atomic_intptr_t"
              + " atomic_uintptr_t atomic_ptrdiff_t");

  private static final Set<String> FLAGS =
      words(
          "cl_mem_fence_flags memory_order memory_scope kernel_enqueue_flags_t clk_profiling_info");

  /** The mathematical constants. With _F after it, each name is that of a float. */
  public static final Set<String> MATHEMATICAL =
      words(
          "M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2"
              + " M_SQRT1_2");

  private static final Map<String, Type> TYPES = new HashMap<>();
  private static final Map<String, Type> CONSTANTS = new HashMap<>();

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
    Map.of(
            Type.Scalar.BOOL, "true false",
            Type.Scalar.INT,
                "FP_ILOGB0 FP_ILOGBNAN INT_MAX INT_MIN SHRT_MAX SHRT_MIN USHRT_MAX CHAR_MAX"
                    + " CHAR_MIN UCHAR_MAX",
            Type.Scalar.UINT, "UINT_MAX",
            Type.Scalar.LONG, "LONG_MAX LONG_MIN",
            Type.Scalar.ULONG, "ULONG_MAX",
            Type.Scalar.FLOAT, "FLT_MAX FLT_MIN FLT_EPSILON MAXFLOAT HUGE_VALF INFINITY NAN",
            Type.Scalar.DOUBLE, "DBL_MAX DBL_MIN DBL_EPSILON HUGE_VAL")
        .forEach((type, names) -> words(names).forEach(name -> CONSTANTS.put(name, type)));
    MATHEMATICAL.forEach(name -> CONSTANTS.put(name, Type.Scalar.DOUBLE));
    MATHEMATICAL.forEach(name -> CONSTANTS.put(name + "_F", Type.Scalar.FLOAT));
    CONSTANTS.put("NULL", new Type.Pointer(Type.Scalar.VOID));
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

  /** Returns whether a type is one that drivers define as an int, a uint or an enum. */
  static boolean isFlags(Type type) {
    return type.bare() instanceof Type.Opaque opaque && FLAGS.contains(opaque.name());
  }

  /** Returns whether a built-in function computes its result from its arguments' values alone. */
  public static boolean isPure(Expr.Call call) {
    return call.is(BuiltIn.Family.PURE)
        && call.arguments().stream().noneMatch(argument -> Types.isAddress(Types.of(argument)));
  }

  /** Returns the type of a macro that keeps its name for the driver. */
  static Type constant(String name) {
    return CONSTANTS.getOrDefault(name, Type.UNKNOWN);
  }

  static Type result(Expr.Call call) {
    return switch (call.builtIn()) {
      case ANY_OR_ALL,
          PRINTF,
          WORK_GROUP_ALL,
          WORK_GROUP_ANY,
          SUB_GROUP_ALL,
          SUB_GROUP_ANY,
          READ_PIPE,
          WRITE_PIPE,
          ENQUEUE_KERNEL,
          ENQUEUE_MARKER,
          IMAGE_SIZE ->
          Type.Scalar.INT;
      case GET_WORK_DIM,
          GET_PIPE_NUM_PACKETS,
          GET_PIPE_MAX_PACKETS,
          GET_SUB_GROUP_SIZE,
          GET_MAX_SUB_GROUP_SIZE,
          GET_NUM_SUB_GROUPS,
          GET_ENQUEUED_NUM_SUB_GROUPS,
          GET_SUB_GROUP_ID,
          GET_SUB_GROUP_LOCAL_ID ->
          Type.Scalar.UINT;
      case GET_COMPUTE_ID -> Type.Scalar.SIZE_T;
      case CONVERT -> type(call.name().split("_", -1)[1]).orElse(Type.UNKNOWN);
      case REINTERPRET -> type(call.name().substring("as_".length())).orElse(Type.UNKNOWN);
      case WRITE_CHANNEL_NB, ATOMIC_COMPARE_EXCHANGE, ATOMIC_FLAG_TEST_AND_SET -> Type.Scalar.BOOL;
      case ASSERT, ATOMIC_INIT, ATOMIC_STORE, ATOMIC_FLAG_CLEAR, ATOMIC_WORK_ITEM_FENCE ->
          Type.Scalar.VOID;
      case READ_IMAGEI -> new Type.Vector(Type.Scalar.INT, 4);
      case READ_IMAGEUI -> new Type.Vector(Type.Scalar.UINT, 4);
      case VLOAD_HALF -> Type.of(Type.Scalar.FLOAT, width(call));
      case NONE -> Type.UNKNOWN;
      default ->
          call.is(BuiltIn.Family.WORK_ITEM)
              ? Type.Scalar.SIZE_T
              : call.arguments().isEmpty() ? Type.UNKNOWN : byArguments(call);
    };
  }

  /** Each argument is typed once, or nested calls would take exponential time. */
  private static Type byArguments(Expr.Call call) {
    if (call.is(BuiltIn.Family.PURE) && !call.is(BuiltIn.FPGA_REG) && !call.is(BuiltIn.SHUFFLE)) {
      return Prototype.of(call).map(Prototype::result).orElse(Type.UNKNOWN);
    }
    List<Type> types = call.arguments().stream().map(Types::of).map(Types::value).toList();
    Type first = types.get(0);
    Type last = types.get(types.size() - 1);
    if (call.builtIn().isAtomic()) {
      return atomicValue(first.pointee()).orElse(exactly(first.pointee(), 1));
    }
    return switch (call.builtIn()) {
      case WORK_GROUP_BROADCAST,
          WORK_GROUP_REDUCE,
          WORK_GROUP_SCAN_INCLUSIVE,
          WORK_GROUP_SCAN_EXCLUSIVE ->
          first.lanes() > 1 ? Type.UNKNOWN : exactly(Types.promoted(first), 1);
      // Only some drivers have overloads for narrow integers.
      case SUB_GROUP_BROADCAST,
          SUB_GROUP_SHUFFLE,
          SUB_GROUP_SHUFFLE_XOR,
          SUB_GROUP_SHUFFLE_UP,
          SUB_GROUP_SHUFFLE_DOWN,
          SUB_GROUP_ROTATE,
          SUB_GROUP_REDUCE,
          SUB_GROUP_SCAN_INCLUSIVE,
          SUB_GROUP_SCAN_EXCLUSIVE ->
          first.scalar() != Type.Scalar.VOID && Types.same(first, Types.promoted(first))
              ? first.bare()
              : Type.UNKNOWN;
      case FPGA_REG -> first;
      case SHUFFLE ->
          first.lanes() > 1 && last.lanes() > 1
              ? Type.of(first.scalar(), last.lanes())
              : Type.UNKNOWN;
      case READ_IMAGEF ->
          first.bare() instanceof Type.Opaque image && image.name().startsWith("image")
              ? Type.of(Type.Scalar.FLOAT, image.name().contains("depth") ? 1 : 4)
              : Type.UNKNOWN;
      case READ_CHANNEL, READ_CHANNEL_NB ->
          first.bare() instanceof Type.Channel channel ? channel.element() : Type.UNKNOWN;
      case VLOAD -> exactly(last.pointee(), width(call));
      case SUB_GROUP_BLOCK_READ -> exactly(first.pointee(), width(call));
      case TO_GLOBAL, TO_LOCAL, TO_PRIVATE ->
          first.isPointer() ? new Type.Pointer(first.pointee().in(target(call))) : Type.UNKNOWN;
      default -> Type.UNKNOWN;
    };
  }

  /** Returns a vector of a scalar type that has overloads of its own, and else UNKNOWN. */
  private static Type exactly(Type element, int lanes) {
    return element.bare() instanceof Type.Scalar scalar
            && scalar != Type.Scalar.VOID
            && scalar != Type.Scalar.BOOL
        ? Type.of(scalar.standard(), lanes)
        : Type.UNKNOWN;
  }

  /** Returns how many numbers a vector load or store moves. */
  public static int width(Expr.Call call) {
    return (int) Literals.integer(call.name().replaceAll("[^0-9]", "")).orElse(1);
  }

  /** Returns the space that {@code to_global} or one of its kin asks for. */
  public static Space target(Expr.Call call) {
    return call.is(BuiltIn.TO_GLOBAL)
        ? Space.GLOBAL
        : call.is(BuiltIn.TO_LOCAL) ? Space.LOCAL : Space.PRIVATE;
  }

  /** Returns by how many numbers the offset of a vector load or store counts. */
  public static int stride(Expr.Call call) {
    return width(call) == 3 && call.name().contains("a_half") ? 4 : width(call);
  }

  /** Returns whether a barrier orders global memory. */
  public static boolean fencesGlobal(Expr.Call barrier) {
    return barrier.contains(
        node -> node instanceof Expr.Name name && name.text().equals("CLK_GLOBAL_MEM_FENCE"));
  }
}
