package dev.sluice.internal.lowering;

import dev.sluice.internal.compiler.ast.Builtins;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The macros that a driver's compiler would have defined, so that conditionals come out as they
 * would there.
 */
public final class PredefinedMacros {
  private static final String INTEGERS =
      "CL_VERSION_1_0=100 CL_VERSION_1_1=110 CL_VERSION_1_2=120 CL_VERSION_2_0=200"
          + " CL_VERSION_3_0=300 __ENDIAN_LITTLE__=1 cl_intel_channels=1 CHAR_BIT=8 CHAR_MAX=127"
          + " CHAR_MIN=(-127-1) SCHAR_MAX=127 SCHAR_MIN=(-127-1) UCHAR_MAX=255 SHRT_MAX=32767"
          + " SHRT_MIN=(-32767-1) USHRT_MAX=65535 INT_MAX=2147483647 INT_MIN=(-2147483647-1)"
          + " UINT_MAX=0xffffffff LONG_MAX=0x7fffffffffffffffL LONG_MIN=(-0x7fffffffffffffffL-1)"
          + " ULONG_MAX=0xffffffffffffffffUL FLT_DIG=6 FLT_MANT_DIG=24 FLT_MAX_10_EXP=38"
          + " FLT_MAX_EXP=128 FLT_MIN_10_EXP=(-37) FLT_MIN_EXP=(-125) FLT_RADIX=2 DBL_DIG=15"
          + " DBL_MANT_DIG=53 DBL_MAX_EXP=1024 DBL_MIN_EXP=(-1021) DBL_MAX_10_EXP=308"
          + " DBL_MIN_10_EXP=(-307) DBL_RADIX=2 HALF_DIG=3 HALF_MANT_DIG=11 HALF_MAX_10_EXP=4"
          + " HALF_MAX_EXP=16 HALF_MIN_10_EXP=(-4) HALF_MIN_EXP=(-13) HALF_RADIX=2";

  /**
   * These stand for themselves: conditionals see them defined, and the driver gives them their
   * values.
   */
  private static final String OPAQUE =
      "FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON MAXFLOAT HUGE_VALF HUGE_VAL INFINITY"
          + " NAN NULL FP_ILOGB0 FP_ILOGBNAN CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE";

  private static final String PROVIDED =
      "pipes device_enqueue program_scope_global_variables work_group_collective_functions"
          + " generic_address_space";

  private static final Pattern WORD = Pattern.compile("\\w+");

  private PredefinedMacros() {}

  public static Map<String, String> of(Target target, Options options) {
    Map<String, String> macros = new HashMap<>();
    Builtins.words(INTEGERS).stream()
        .filter(entry -> !entry.startsWith("HALF_") || target.extensions().contains("cl_khr_fp16"))
        .forEach(
            entry ->
                macros.put(
                    entry.substring(0, entry.indexOf('=')),
                    entry.substring(entry.indexOf('=') + 1)));
    Builtins.words(OPAQUE).forEach(name -> macros.put(name, name));
    for (String suffix :
        target.extensions().contains("cl_khr_fp64") ? List.of("", "_F") : List.of("_F")) {
      Builtins.MATHEMATICAL.forEach(name -> macros.put(name + suffix, name + suffix));
    }
    target.extensions().stream()
        .filter(WORD.asMatchPredicate())
        .forEach(name -> macros.put(name, "1"));
    macros.put("__OPENCL_VERSION__", String.valueOf(target.version()));
    macros.put("__OPENCL_C_VERSION__", String.valueOf(options.languageVersion()));
    Stream.of("__kernel_exec", "kernel_exec")
        .forEach(
            name ->
                macros.put(
                    name + "(X,T)",
                    "__kernel __attribute__((work_group_size_hint(X, 1, 1)))"
                        + " __attribute__((vec_type_hint(T)))"));
    if (options.languageVersion() >= 200) {
      Builtins.words(PROVIDED).forEach(name -> macros.put("__opencl_c_" + name, "1"));
      Stream.of("ATOMIC_VAR_INIT", "ATOMIC_FLAG_INIT").forEach(name -> macros.put(name, name));
    }
    if (options.flags().contains("-cl-fast-relaxed-math")) {
      macros.put("__FAST_RELAXED_MATH__", "1");
    }
    return macros;
  }

  /** Returns whether only the driver can say if a name is defined. */
  static boolean mayBeTheDrivers(String name) {
    return name.matches("(_|cl_|CL_|CLK_|FP_|HALF_|POCL|INTELFPGA|ALTERA|AMD)\\w*|M_\\w+_H")
        && !name.equals("__cplusplus")
        && !name.startsWith("__has_");
  }
}
