package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Literals;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.report.PrintFormat;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import dev.sluice.type.Diagnostic;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Makes {@code printf} write its values to a hidden buffer, as prints.cl describes. */
public final class Prints extends Holding {
  /** The name of the hidden parameter. */
  public static final String BUFFER = "sluice_prints";

  /** The size of such a buffer. */
  public static final int BYTES = 4 << 20;

  private static final Pattern ESCAPE = Pattern.compile("\\\\(u\\p{XDigit}{4}|U\\p{XDigit}{8}|.)");

  private final Variable buffer = Variable.parameter(BUFFER, Type.globalPointer(Type.Scalar.VOID));
  private final CheckTable table;

  private Prints(CheckTable table) {
    this.table = table;
  }

  /** Adds the program's calls to a table. */
  public static Unit lower(Unit unit, CheckTable table) {
    Prints pass = new Prints(table);
    Unit library = Library.shipped("prints.cl", Map.of("WORDS", "" + BYTES / Long.BYTES));
    return HiddenParameter.pass(
        Library.addFirst(unit.mapRoutines(pass::routine), library.items()), pass.buffer);
  }

  @Override
  Stmt rewritten(Stmt stmt) {
    return stmt.map(this);
  }

  @Override
  public Expr expr(Expr expr) {
    if (!(expr instanceof Expr.Call call)
        || !call.is(BuiltIn.PRINTF)
        || call.arguments().isEmpty()) {
      return expr instanceof Expr.ValueQuery ? expr : expr.map(this);
    }
    List<Expr> given = call.arguments().subList(1, call.arguments().size());
    List<Type> types = given.stream().map(argument -> Types.value(Types.of(argument))).toList();
    PrintFormat format = string(call.argument(0)).flatMap(PrintFormat::parse).orElse(null);
    if (format == null
        || !format.takes(types)
        || !IntStream.range(0, given.size())
            .allMatch(i -> !format.isString(i) || areLiterals(given.get(i)))) {
      table.warn(
          call.at()
              .diagnostic(
                  Diagnostic.Severity.WARNING,
                  "the driver prints this call, as its format is no literal that fits its"
                      + " arguments"));
      return call.map(this);
    }
    return sent(call, new PrintFormat.Call(format, types, new ArrayList<>()));
  }

  private Expr sent(Expr.Call call, PrintFormat.Call described) {
    Position at = call.at();
    List<Expr> steps = new ArrayList<>();
    List<Expr> words = new ArrayList<>();
    for (int i = 0; i < described.types().size(); i++) {
      Expr given = call.argument(i + 1);
      boolean isString = described.format().isString(i);
      Type type = isString ? Type.Scalar.INT : described.types().get(i);
      // A channel call in an argument may suspend the kernel, so all come before the first word.
      Expr value = held(isString ? numbered(given, described.strings()) : expr(given), type, steps);
      for (int lane = 0; lane < type.lanes(); lane++) {
        words.add(
            word(
                type.lanes() == 1
                    ? value
                    : new Expr.Member(value, "s" + Integer.toHexString(lane), at),
                type));
      }
    }
    Expr first =
        held(
            Quote.expr(
                at, "sluice_print_start($0, $1, $2)", buffer, table.print(described), words.size()),
            Type.Scalar.UINT,
            steps);
    for (int i = 0; i < words.size(); i++) {
      steps.add(
          Quote.expr(at, "sluice_print_value($0, $1, $2, $3)", buffer, first, i, words.get(i)));
    }
    return Guards.after(steps, Quote.expr(at, "$0 ? 0 : -1", first));
  }

  private static Expr word(Expr value, Type type) {
    return Quote.expr(
        value.at(),
        type.scalar() == Type.Scalar.DOUBLE
            ? "as_ulong($0)"
            : type.scalar().isFloating() ? "as_uint((float)$0)" : "(ulong)$0",
        value);
  }

  private static Optional<String> string(Expr expr) {
    return expr instanceof Expr.Literal literal && literal.text().startsWith("\"")
        ? Optional.of(Literals.text(inBytes(literal.text())))
        : Optional.empty();
  }

  /** Spells a literal with one character for each byte of its UTF-8, as C counts them. */
  private static String inBytes(String literal) {
    String plain =
        ESCAPE
            .matcher(literal)
            .replaceAll(escape -> Matcher.quoteReplacement(respelled(escape.group(1))));
    return new String(plain.getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1);
  }

  private static String respelled(String escape) {
    if (escape.equalsIgnoreCase("e")) {
      return "\\033";
    }
    int code = escape.length() > 4 ? Integer.parseUnsignedInt(escape.substring(1), 16) : -1;
    return Character.isValidCodePoint(code) ? Character.toString(code) : "\\" + escape;
  }

  private static boolean areLiterals(Expr expr) {
    return expr instanceof Expr.Conditional choice
        ? areLiterals(choice.then()) && areLiterals(choice.otherwise())
        : string(expr).isPresent();
  }

  private Expr numbered(Expr literals, List<String> strings) {
    if (literals instanceof Expr.Conditional choice) {
      return new Expr.Conditional(
          expr(choice.condition()),
          numbered(choice.then(), strings),
          numbered(choice.otherwise(), strings),
          choice.at());
    }
    strings.add(string(literals).orElseThrow());
    return Expr.number(strings.size() - 1);
  }
}
