package dev.sluice.internal.compiler.ast;

import dev.sluice.type.ElementType;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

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

  /** Returns whether a built-in function computes its result from its arguments' values alone. */
  public static boolean isPure(Expr.Call call) {
    return call.is(BuiltIn.Family.PURE)
        && call.arguments().stream().noneMatch(argument -> Types.isAddress(Types.of(argument)));
  }

  static Type constant(String name) {
    return switch (name) {
      case "true", "false" -> Type.Scalar.BOOL;
      case "INT_MAX",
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
          GET_COMPUTE_ID,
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
      case CONVERT, REINTERPRET -> type(call.name().split("_", -1)[1]).orElse(Type.UNKNOWN);
      case WRITE_CHANNEL_NB, ATOMIC_COMPARE_EXCHANGE, ATOMIC_FLAG_TEST_AND_SET -> Type.Scalar.BOOL;
      case READ_IMAGEF -> new Type.Vector(Type.Scalar.FLOAT, 4);
      case READ_IMAGEI -> new Type.Vector(Type.Scalar.INT, 4);
      case READ_IMAGEUI -> new Type.Vector(Type.Scalar.UINT, 4);
      case NONE -> Type.UNKNOWN;
      default ->
          call.is(BuiltIn.Family.WORK_ITEM)
              ? Type.Scalar.SIZE_T
              : call.arguments().isEmpty()
                  ? Type.UNKNOWN
                  : byArguments(call, Types.value(Types.of(call.argument(0))));
    };
  }

  private static Type byArguments(Expr.Call call, Type first) {
    if (call.builtIn().isAtomic()) {
      return atomicValue(first.pointee()).orElse(first.pointee().unqualified());
    }
    Supplier<Type> last = () -> Types.value(Types.of(call.argument(call.arguments().size() - 1)));
    return switch (call.builtIn()) {
      case MIN,
          MAX,
          EXACT_MATH,
          ROUNDED_MATH,
          WORK_GROUP_BROADCAST,
          WORK_GROUP_REDUCE,
          WORK_GROUP_SCAN_INCLUSIVE,
          WORK_GROUP_SCAN_EXCLUSIVE,
          SUB_GROUP_BROADCAST,
          SUB_GROUP_SHUFFLE,
          SUB_GROUP_SHUFFLE_XOR,
          SUB_GROUP_SHUFFLE_UP,
          SUB_GROUP_SHUFFLE_DOWN,
          SUB_GROUP_ROTATE,
          SUB_GROUP_REDUCE,
          SUB_GROUP_SCAN_INCLUSIVE,
          SUB_GROUP_SCAN_EXCLUSIVE,
          STEP,
          SMOOTHSTEP ->
          Overloads.gentype(call, first);
      case FPGA_REG -> first;
      case FLOAT_TEST -> Types.test(Overloads.gentype(call, first));
      case READ_CHANNEL, READ_CHANNEL_NB ->
          first.bare() instanceof Type.Channel channel ? channel.element() : Type.UNKNOWN;
      case VLOAD ->
          type(last.get().pointee().scalar().spelling() + width(call)).orElse(Type.UNKNOWN);
      case SUB_GROUP_BLOCK_READ ->
          first.isPointer() ? Type.of(first.pointee().scalar(), width(call)) : Type.UNKNOWN;
      case VLOAD_HALF -> Type.of(Type.Scalar.FLOAT, width(call));
      case TO_GLOBAL, TO_LOCAL, TO_PRIVATE -> new Type.Pointer(first.pointee().in(target(call)));
      default -> first.scalar() == Type.Scalar.VOID ? Type.UNKNOWN : byShape(call, first, last);
    };
  }

  private static Type byShape(Expr.Call call, Type first, Supplier<Type> last) {
    Type chosen =
        switch (call.builtIn()) {
          case ABS, ILOGB, GEOMETRY -> Overloads.gentype(call, first);
          case UPSAMPLE -> Overloads.upsampled(first, last.get());
          default -> first;
        };
    Type.Scalar scalar = chosen.scalar();
    return scalar == Type.Scalar.VOID
        ? Type.UNKNOWN
        : switch (call.builtIn()) {
          case ABS -> Type.of(Type.Scalar.integer(scalar.bytes(), true), chosen.lanes());
          case UPSAMPLE ->
              Type.of(Type.Scalar.integer(2 * scalar.bytes(), scalar.isUnsigned()), chosen.lanes());
          case ILOGB -> Type.of(Type.Scalar.INT, chosen.lanes());
          case NAN ->
              Type.of(
                  scalar.bytes() == 8
                      ? Type.Scalar.DOUBLE
                      : scalar.bytes() == 4 ? Type.Scalar.FLOAT : Type.Scalar.HALF,
                  chosen.lanes());
          case GEOMETRY -> scalar;
          case SHUFFLE -> Type.of(scalar, last.get().lanes());
          default -> Type.UNKNOWN;
        };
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
