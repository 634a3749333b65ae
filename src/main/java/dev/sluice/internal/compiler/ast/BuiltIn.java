package dev.sluice.internal.compiler.ast;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The built-in function that a call refers to. Functions that no pass tells apart share a constant.
 */
public enum BuiltIn {
  /** A function of the program, or one that Sluice does not know. */
  NONE(Family.OTHER, ""),
  GET_WORK_DIM(Family.WORK_ITEM, "get_work_dim"),
  GET_GLOBAL_SIZE(Family.WORK_ITEM, "get_global_size"),
  GET_GLOBAL_ID(Family.WORK_ITEM, "get_global_id"),
  GET_LOCAL_SIZE(Family.WORK_ITEM, "get_local_size"),
  GET_ENQUEUED_LOCAL_SIZE(Family.WORK_ITEM, "get_enqueued_local_size"),
  GET_LOCAL_ID(Family.WORK_ITEM, "get_local_id"),
  GET_NUM_GROUPS(Family.WORK_ITEM, "get_num_groups"),
  GET_GROUP_ID(Family.WORK_ITEM, "get_group_id"),
  GET_GLOBAL_OFFSET(Family.WORK_ITEM, "get_global_offset"),
  GET_GLOBAL_LINEAR_ID(Family.WORK_ITEM, "get_global_linear_id"),
  GET_LOCAL_LINEAR_ID(Family.WORK_ITEM, "get_local_linear_id"),
  MIN(Family.PURE, "min"),
  MAX(Family.PURE, "max"),
  /** Has the same result on all devices that round correctly. */
  EXACT_MATH(
      Family.PURE,
      "ceil copysign fabs fdim floor fma fmax fmin fmod ldexp logb maxmag minmag nextafter"
          + " remainder rint round sqrt trunc sign add_sat hadd rhadd clz ctz mad_hi mad_sat mul_hi"
          + " rotate sub_sat popcount mad24 mul24 bitselect select clamp fract frexp modf remquo"),
  /** Devices may differ in the last bits. */
  ROUNDED_MATH(
      Family.PURE,
      "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt cos cosh cospi erfc"
          + " erf exp exp2 exp10 expm1 hypot lgamma lgamma_r log log2 log10 log1p mad pow pown powr"
          + " rootn rsqrt sin sincos sinh sinpi tan tanh tanpi tgamma degrees radians mix cross"
          + " normalize fast_normalize"
          + " (native|half)_(cos|divide|exp|exp2|exp10|log|log2|log10|powr|recip|rsqrt|sin|sqrt|tan)"),
  FPGA_REG(Family.PURE, "__fpga_reg"),
  FLOAT_TEST(
      Family.PURE,
      "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite isinf"
          + " isnan isnormal isordered isunordered signbit"),
  ANY_OR_ALL(Family.PURE, "any all"),
  CONVERT(
      Family.PURE,
      "convert_(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?(_sat)?(_rt[eznp])?"),
  REINTERPRET(
      Family.PURE,
      "as_((u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?|(size|ptrdiff|u?intptr)_t)"),
  ABS(Family.PURE, "abs abs_diff"),
  GEOMETRY(Family.PURE, "dot length distance fast_length fast_distance"),
  SHUFFLE(Family.PURE, "shuffle shuffle2"),
  UPSAMPLE(Family.PURE, "upsample"),
  ILOGB(Family.PURE, "ilogb"),
  NAN(Family.PURE, "nan"),
  STEP(Family.PURE, "step"),
  SMOOTHSTEP(Family.PURE, "smoothstep"),
  VLOAD(Family.OTHER, "vload2 vload3 vload4 vload8 vload16"),
  VLOAD_HALF(Family.OTHER, "vloada?_half(2|3|4|8|16)?"),
  VSTORE(Family.OTHER, "vstore2 vstore3 vstore4 vstore8 vstore16"),
  VSTORE_HALF(Family.OTHER, "vstorea?_half(2|3|4|8|16)?(_rt[eznp])?"),
  PREFETCH(Family.OTHER, "prefetch"),
  PRINTF(Family.OTHER, "printf"),
  ASSERT(Family.OTHER, "assert"),
  READ_IMAGEF(Family.READ_IMAGE, "read_imagef"),
  READ_IMAGEH(Family.READ_IMAGE, "read_imageh"),
  READ_IMAGEI(Family.READ_IMAGE, "read_imagei"),
  READ_IMAGEUI(Family.READ_IMAGE, "read_imageui"),
  WRITE_IMAGEF(Family.WRITE_IMAGE, "write_imagef"),
  WRITE_IMAGEH(Family.WRITE_IMAGE, "write_imageh"),
  WRITE_IMAGEI(Family.WRITE_IMAGE, "write_imagei"),
  WRITE_IMAGEUI(Family.WRITE_IMAGE, "write_imageui"),
  IMAGE_SIZE(Family.OTHER, "get_image_width get_image_height get_image_depth"),
  IMAGE_QUERY(
      Family.OTHER,
      "get_image_(channel_data_type|channel_order|dim|array_size|num_samples|num_mip_levels)"),
  BARRIER(Family.OTHER, "barrier"),
  GRID_BARRIER(Family.OTHER, "grid_barrier"),
  GET_COMPUTE_ID(Family.OTHER, "get_compute_id"),
  MEM_FENCE(Family.OTHER, "mem_fence read_mem_fence write_mem_fence"),
  /** A function of the host, which people call in kernels by mistake. */
  CREATE_PIPE(Family.OTHER, "clCreatePipe"),
  ASYNC_WORK_GROUP_COPY(Family.ASYNC_COPY, "async_work_group_copy"),
  ASYNC_WORK_GROUP_STRIDED_COPY(Family.ASYNC_COPY, "async_work_group_strided_copy"),
  WAIT_GROUP_EVENTS(Family.OTHER, "wait_group_events"),
  WORK_GROUP_BARRIER(Family.WORK_GROUP, "work_group_barrier"),
  WORK_GROUP_ANY(Family.WORK_GROUP, "work_group_any"),
  WORK_GROUP_ALL(Family.WORK_GROUP, "work_group_all"),
  WORK_GROUP_BROADCAST(Family.WORK_GROUP, "work_group_broadcast"),
  WORK_GROUP_REDUCE(
      Family.WORK_GROUP, "work_group_reduce_(add|mul|min|max|(logical_)?(and|or|xor))"),
  WORK_GROUP_SCAN_INCLUSIVE(
      Family.WORK_GROUP, "work_group_scan_inclusive_(add|mul|min|max|(logical_)?(and|or|xor))"),
  WORK_GROUP_SCAN_EXCLUSIVE(
      Family.WORK_GROUP, "work_group_scan_exclusive_(add|mul|min|max|(logical_)?(and|or|xor))"),
  GET_SUB_GROUP_SIZE(Family.SUB_GROUP, "get_sub_group_size"),
  GET_MAX_SUB_GROUP_SIZE(Family.SUB_GROUP, "get_max_sub_group_size"),
  GET_NUM_SUB_GROUPS(Family.SUB_GROUP, "get_num_sub_groups"),
  GET_ENQUEUED_NUM_SUB_GROUPS(Family.SUB_GROUP, "get_enqueued_num_sub_groups"),
  GET_SUB_GROUP_ID(Family.SUB_GROUP, "get_sub_group_id"),
  GET_SUB_GROUP_LOCAL_ID(Family.SUB_GROUP, "get_sub_group_local_id"),
  SUB_GROUP_BARRIER(Family.SUB_GROUP, "sub_group_barrier"),
  SUB_GROUP_ANY(Family.SUB_GROUP, "sub_group_any"),
  SUB_GROUP_ALL(Family.SUB_GROUP, "sub_group_all"),
  SUB_GROUP_BROADCAST(Family.SUB_GROUP, "sub_group_broadcast"),
  SUB_GROUP_REDUCE(Family.SUB_GROUP, "sub_group_reduce_(add|mul|min|max|(logical_)?(and|or|xor))"),
  SUB_GROUP_SCAN_INCLUSIVE(
      Family.SUB_GROUP, "sub_group_scan_inclusive_(add|mul|min|max|(logical_)?(and|or|xor))"),
  SUB_GROUP_SCAN_EXCLUSIVE(
      Family.SUB_GROUP, "sub_group_scan_exclusive_(add|mul|min|max|(logical_)?(and|or|xor))"),
  SUB_GROUP_SHUFFLE(Family.SUB_GROUP, "sub_group_shuffle intel_sub_group_shuffle"),
  SUB_GROUP_SHUFFLE_XOR(Family.SUB_GROUP, "sub_group_shuffle_xor intel_sub_group_shuffle_xor"),
  SUB_GROUP_SHUFFLE_UP(Family.SUB_GROUP, "sub_group_shuffle_up intel_sub_group_shuffle_up"),
  SUB_GROUP_SHUFFLE_DOWN(Family.SUB_GROUP, "sub_group_shuffle_down intel_sub_group_shuffle_down"),
  SUB_GROUP_ROTATE(Family.SUB_GROUP, "sub_group_rotate"),
  SUB_GROUP_BLOCK_READ(Family.SUB_GROUP, "intel_sub_group_block_read(_u[csil])?(2|4|8|16)?"),
  SUB_GROUP_BLOCK_WRITE(Family.SUB_GROUP, "intel_sub_group_block_write(_u[csil])?(2|4|8|16)?"),
  SUB_GROUP_OTHER(
      Family.SUB_GROUP,
      "sub_group_(elect|broadcast_first|inverse_ballot|(ballot|non_uniform|clustered).*)"
          + " get_sub_group_(eq|ge|gt|le|lt)_mask intel_sub_group_.*"),
  ATOMIC_XCHG(Family.ATOMIC, "atomic_xchg atom_xchg"),
  ATOMIC_CMPXCHG(Family.ATOMIC, "atomic_cmpxchg atom_cmpxchg"),
  /** An addition, a minimum or another update of OpenCL 1.2. */
  ATOMIC_UPDATE(Family.ATOMIC, "atom(ic)?_(add|sub|inc|dec|min|max|and|or|xor)"),
  ATOMIC_INIT(Family.C11_ATOMIC, "atomic_init"),
  ATOMIC_WORK_ITEM_FENCE(Family.C11_ATOMIC, "atomic_work_item_fence"),
  ATOMIC_LOAD(Family.C11_ATOMIC, "atomic_load atomic_load_explicit"),
  ATOMIC_STORE(Family.C11_ATOMIC, "atomic_store atomic_store_explicit"),
  ATOMIC_EXCHANGE(Family.C11_ATOMIC, "atomic_exchange atomic_exchange_explicit"),
  ATOMIC_FLAG_TEST_AND_SET(
      Family.C11_ATOMIC, "atomic_flag_test_and_set atomic_flag_test_and_set_explicit"),
  ATOMIC_FLAG_CLEAR(Family.C11_ATOMIC, "atomic_flag_clear atomic_flag_clear_explicit"),
  ATOMIC_FETCH_ADD(Family.C11_ATOMIC, "atomic_fetch_add atomic_fetch_add_explicit"),
  ATOMIC_FETCH_SUB(Family.C11_ATOMIC, "atomic_fetch_sub atomic_fetch_sub_explicit"),
  ATOMIC_FETCH_OR(Family.C11_ATOMIC, "atomic_fetch_or atomic_fetch_or_explicit"),
  ATOMIC_FETCH_XOR(Family.C11_ATOMIC, "atomic_fetch_xor atomic_fetch_xor_explicit"),
  ATOMIC_FETCH_AND(Family.C11_ATOMIC, "atomic_fetch_and atomic_fetch_and_explicit"),
  ATOMIC_FETCH_MIN(Family.C11_ATOMIC, "atomic_fetch_min atomic_fetch_min_explicit"),
  ATOMIC_FETCH_MAX(Family.C11_ATOMIC, "atomic_fetch_max atomic_fetch_max_explicit"),
  ATOMIC_COMPARE_EXCHANGE(Family.C11_ATOMIC, "atomic_compare_exchange_(strong|weak)(_explicit)?"),
  TO_GLOBAL(Family.SPACE, "to_global"),
  TO_LOCAL(Family.SPACE, "to_local"),
  TO_PRIVATE(Family.SPACE, "to_private"),
  GET_FENCE(Family.SPACE, "get_fence"),
  READ_CHANNEL(Family.CHANNEL, "read_channel_intel"),
  READ_CHANNEL_NB(Family.CHANNEL, "read_channel_nb_intel"),
  WRITE_CHANNEL(Family.CHANNEL, "write_channel_intel"),
  WRITE_CHANNEL_NB(Family.CHANNEL, "write_channel_nb_intel"),
  READ_PIPE_BLOCK(Family.CHANNEL, "read_pipe_block"),
  WRITE_PIPE_BLOCK(Family.CHANNEL, "write_pipe_block"),
  READ_PIPE(Family.PIPE, "read_pipe"),
  WRITE_PIPE(Family.PIPE, "write_pipe"),
  GET_PIPE_NUM_PACKETS(Family.PIPE, "get_pipe_num_packets"),
  GET_PIPE_MAX_PACKETS(Family.PIPE, "get_pipe_max_packets"),
  RESERVE_READ_PIPE(Family.PIPE, "reserve_read_pipe sub_group_reserve_read_pipe"),
  RESERVE_WRITE_PIPE(Family.PIPE, "reserve_write_pipe sub_group_reserve_write_pipe"),
  WORK_GROUP_RESERVE_READ_PIPE(Family.PIPE, "work_group_reserve_read_pipe"),
  WORK_GROUP_RESERVE_WRITE_PIPE(Family.PIPE, "work_group_reserve_write_pipe"),
  COMMIT_READ_PIPE(
      Family.PIPE, "commit_read_pipe work_group_commit_read_pipe sub_group_commit_read_pipe"),
  COMMIT_WRITE_PIPE(
      Family.PIPE, "commit_write_pipe work_group_commit_write_pipe sub_group_commit_write_pipe"),
  IS_VALID_RESERVE_ID(Family.OTHER, "is_valid_reserve_id"),
  ENQUEUE_KERNEL(Family.ENQUEUE, "enqueue_kernel"),
  ENQUEUE_MARKER(Family.ENQUEUE, "enqueue_marker"),
  GET_DEFAULT_QUEUE(Family.ENQUEUE, "get_default_queue"),
  CREATE_USER_EVENT(Family.ENQUEUE, "create_user_event"),
  NDRANGE_1D(Family.OTHER, "ndrange_1D"),
  NDRANGE_2D(Family.OTHER, "ndrange_2D"),
  NDRANGE_3D(Family.OTHER, "ndrange_3D"),
  GET_KERNEL_WORK_GROUP_SIZE(Family.OTHER, "get_kernel_work_group_size"),
  GET_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE(
      Family.OTHER, "get_kernel_preferred_work_group_size_multiple"),
  GET_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE(Family.OTHER, "get_kernel_sub_group_count_for_ndrange"),
  GET_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE(
      Family.OTHER, "get_kernel_max_sub_group_size_for_ndrange"),
  SET_USER_EVENT_STATUS(Family.OTHER, "set_user_event_status"),
  RETAIN_EVENT(Family.OTHER, "retain_event"),
  RELEASE_EVENT(Family.OTHER, "release_event"),
  IS_VALID_EVENT(Family.OTHER, "is_valid_event"),
  CAPTURE_EVENT_PROFILING_INFO(Family.OTHER, "capture_event_profiling_info");

  /**
   * Functions that belong together. A PURE one computes from its arguments' values, unless it is
   * given a pointer.
   */
  public enum Family {
    PURE,
    WORK_ITEM,
    WORK_GROUP,
    SUB_GROUP,
    ASYNC_COPY,
    ATOMIC,
    C11_ATOMIC,
    SPACE,
    CHANNEL,
    PIPE,
    ENQUEUE,
    READ_IMAGE,
    WRITE_IMAGE,
    OTHER
  }

  private static final Map<String, BuiltIn> NAMED = new HashMap<>();

  /** The functions whose names follow a pattern. The first that matches counts. */
  private static final Map<Pattern, BuiltIn> PATTERNS = new LinkedHashMap<>();

  static {
    for (BuiltIn function : values()) {
      for (String name : Builtins.words(function.names)) {
        if (name.chars().allMatch(Character::isJavaIdentifierPart)) {
          NAMED.put(name, function);
        } else {
          PATTERNS.put(Pattern.compile(name), function);
        }
      }
    }
  }

  private final Family family;
  private final String names;

  /** Each name is a regular expression. */
  BuiltIn(Family family, String names) {
    this.family = family;
    this.names = names;
  }

  /** Returns what a name refers to where the program does not define it. */
  public static BuiltIn named(String name) {
    BuiltIn exact = NAMED.get(name);
    if (exact != null) {
      return exact;
    }
    if (name.startsWith("sluice_")) {
      return NONE;
    }
    for (Map.Entry<Pattern, BuiltIn> pattern : PATTERNS.entrySet()) {
      if (pattern.getKey().matcher(name).matches()) {
        return pattern.getValue();
      }
    }
    return NONE;
  }

  public Family family() {
    return family;
  }

  public boolean isBarrier() {
    return this == BARRIER || this == WORK_GROUP_BARRIER;
  }

  public boolean isAtomic() {
    return family == Family.ATOMIC || family == Family.C11_ATOMIC;
  }

  public boolean reservesPackets() {
    return this == RESERVE_READ_PIPE
        || this == RESERVE_WRITE_PIPE
        || this == WORK_GROUP_RESERVE_READ_PIPE
        || this == WORK_GROUP_RESERVE_WRITE_PIPE;
  }

  /** Returns whether it uses the writing end of a channel or a pipe. */
  public boolean sends() {
    return switch (this) {
      case WRITE_CHANNEL,
          WRITE_CHANNEL_NB,
          WRITE_PIPE_BLOCK,
          WRITE_PIPE,
          RESERVE_WRITE_PIPE,
          WORK_GROUP_RESERVE_WRITE_PIPE,
          COMMIT_WRITE_PIPE ->
          true;
      default -> false;
    };
  }

  /** Returns whether it is a work-group function, which all work-items of a group must reach. */
  public boolean isCollective() {
    return family == Family.WORK_GROUP
        || this == WORK_GROUP_RESERVE_READ_PIPE
        || this == WORK_GROUP_RESERVE_WRITE_PIPE;
  }
}
