package dev.sluice.internal.compiler.initialiser;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** Computes the bytes that a constant initialiser gives an object, for a little-endian device. */
public final class ConstantBytes {
  private final ByteBuffer bytes;
  private boolean known = true;

  private ConstantBytes(long size) {
    bytes = ByteBuffer.allocate(Math.toIntExact(size)).order(ByteOrder.LITTLE_ENDIAN);
  }

  /**
   * Returns nothing if a value is an address, a half, or anything else that only the driver can
   * compute.
   */
  public static Optional<byte[]> of(Variable variable, Expr initial) {
    return Layout.of(variable.type())
        .filter(layout -> layout.size() < 1 << 30)
        .flatMap(
            layout -> {
              ConstantBytes result = new ConstantBytes(layout.size());
              return Initialisers.parts(variable.ref(), initial)
                  .map(
                      parts -> {
                        parts.forEach(part -> result.fill(part.place(), part.value()));
                        return result.known ? result.bytes.array() : null;
                      });
            });
  }

  private void fill(Expr part, Expr value) {
    Type type = Types.of(part);
    List<Expr> lanes =
        value instanceof Expr.VectorOf vector
            ? vector.parts()
            : value instanceof Expr.Braces braces ? braces.items() : List.of(value);
    // A true bool fills a vector with -1.
    boolean repeats =
        lanes.size() == 1
            && !(value instanceof Expr.Braces)
            && Types.of(lanes.get(0)).bare() != Type.Scalar.BOOL;
    known &= type.scalar() != Type.Scalar.VOID && (lanes.size() == type.lanes() || repeats);
    for (int i = 0; i < type.lanes() && known; i++) {
      put(offset(part) + i * type.scalar().bytes(), type.scalar(), lanes.get(i % lanes.size()));
    }
  }

  private int offset(Expr part) {
    if (part instanceof Expr.Index index) {
      return offset(index.base())
          + (int)
              (Constants.value(index.index()).orElseThrow()
                  * Layout.required(Types.of(part), part.at()).size());
    }
    if (part instanceof Expr.Member member
        && Types.of(member.base()).bare() instanceof Type.Tagged struct) {
      return offset(member.base()) + (int) Layout.offset(struct, member.name(), part.at());
    }
    return 0;
  }

  private void put(int at, Type.Scalar type, Expr value) {
    if (type == Type.Scalar.FLOAT) {
      bytes.putFloat(at, (float) real(new Expr.Cast(type, value, value.at())));
    } else if (type == Type.Scalar.DOUBLE) {
      bytes.putDouble(at, real(value));
    } else {
      OptionalLong bits = Constants.value(new Expr.Cast(type, value, value.at()));
      known &= bits.isPresent();
      for (int i = 0; i < type.bytes() && known; i++) {
        bytes.put(at + i, (byte) (bits.getAsLong() >> (8 * i)));
      }
    }
  }

  /** A double has enough digits to round each operation on floats correctly. */
  private double real(Expr expr) {
    Type type = Types.of(expr).bare();
    double value = 0;
    if (type.isIntegral() && Constants.value(expr).isPresent()) {
      value = (double) Constants.value(expr).getAsLong();
      known &= Math.abs(value) < 0x1p53 && (value >= 0 || !type.scalar().isUnsigned());
    } else if (type != Type.Scalar.FLOAT && type != Type.Scalar.DOUBLE) {
      known = false;
    } else if (expr instanceof Expr.Literal literal) {
      try {
        value =
            type == Type.Scalar.FLOAT
                ? Float.parseFloat(literal.text())
                : Double.parseDouble(literal.text());
      } catch (NumberFormatException e) {
        known = false;
      }
    } else if (expr instanceof Expr.Cast cast) {
      value = real(cast.operand());
    } else if (expr instanceof Expr.Unary sign
        && (sign.op() == Operator.NEGATE || sign.op() == Operator.PLUS)) {
      value = sign.op() == Operator.NEGATE ? -real(sign.operand()) : real(sign.operand());
    } else if (expr instanceof Expr.Binary pair && pair.op() != Operator.COMMA) {
      double left = real(new Expr.Cast(type, pair.left(), pair.at()));
      double right = real(new Expr.Cast(type, pair.right(), pair.at()));
      value =
          switch (pair.op()) {
            case ADD -> left + right;
            case SUBTRACT -> left - right;
            case MULTIPLY -> left * right;
            default -> left / right;
          };
    } else {
      known = false;
    }
    // The sign and the payload of a NaN are the compiler's choice.
    known &= !Double.isNaN(value);
    return type == Type.Scalar.FLOAT ? (float) value : value;
  }
}
