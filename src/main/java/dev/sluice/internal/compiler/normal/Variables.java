package dev.sluice.internal.compiler.normal;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Loads and stores at addresses. A private variable is split into cells that hold values, unless it
 * is large or its index varies.
 */
final class Variables {
  private static final long MOST_CELLS = 512;

  /** An array this short stays in cells although its index varies. */
  private static final long MOST_CHOICES = 16;

  private static final int LOOKED_BACK = 256;

  /** A region by its variable and its path. */
  record Name(Variable variable, String path) {}

  private final Paths paths;
  private final Addresses addresses;
  private final Set<Name> indexed;

  /** Whether a variable without an initialiser is zero, as it is in a channel stage. */
  private final boolean startAsZeros;

  private final boolean marksAccesses;

  /** The loads and stores that have been made, which measure the size of code. */
  long operations;

  private final Map<Name, Storage.Array> storages = new HashMap<>();

  /** The cells that have been assigned since someone last emptied this. */
  Set<Paths.Cell> assigned = new HashSet<>();

  /**
   * It adds to {@code indexed} the regions that must be arrays after all. Then the run is wrong,
   * and must be repeated.
   */
  Variables(
      Paths paths,
      Addresses addresses,
      Set<Name> indexed,
      boolean startAsZeros,
      boolean marksAccesses) {
    this.marksAccesses = marksAccesses;
    this.startAsZeros = startAsZeros;
    this.paths = paths;
    this.addresses = addresses;
    this.indexed = indexed;
  }

  Operand.Address address(Variable variable) {
    Type type =
        variable.kind() == Variable.Kind.PARAMETER ? Types.value(variable.type()) : variable.type();
    return new Operand.Address(new Operand.Own(variable, "", 1, false), Value.of(0), type);
  }

  private Storage.@Nullable Array storage(Operand.Own own, Type leaf) {
    Name name = new Name(own.variable(), own.path());
    if (own.count() <= MOST_CELLS && !indexed.contains(name)) {
      return null;
    }
    if (leaf.scalar() == Type.Scalar.VOID) {
      throw new Obstacle(
          own.variable().at(), "'" + own.variable().name() + "' is an array of pointers");
    }
    return storages.computeIfAbsent(
        name, key -> new Storage.Array(own.variable(), own.path(), Value.plain(leaf), own.count()));
  }

  /** Starts a variable's life with zeros. An array without an initialiser keeps what it had. */
  void declare(Variable variable, boolean initialised) {
    for (Operand.Address first : addresses.regions(address(variable), variable.at())) {
      Operand.Own own = (Operand.Own) first.region();
      Storage.Array storage = storage(own, first.type());
      if (first.type().scalar() == Type.Scalar.VOID) {
        // A null pointer cannot stand for any other, nor can one that the driver leaves unset.
        Operand start = initialised || !startAsZeros ? Operand.UNKNOWN : Operand.UNSET;
        LongStream.range(0, own.count())
            .forEach(i -> paths.way().cells().put(new Paths.Cell(variable, own.path(), i), start));
      } else if (storage == null) {
        Type type = Value.plain(first.type());
        Operand zero =
            new Operand.Numeric(
                initialised || startAsZeros
                    ? Value.of(type, 0)
                    : new Input.Indeterminate(variable, type).value());
        LongStream.range(0, own.count())
            .forEach(i -> paths.way().cells().put(new Paths.Cell(variable, own.path(), i), zero));
      } else if (initialised) {
        paths.effects.add(
            new Effect.Fill(paths.guard(), storage, 0, own.count(), Value.of(storage.cell(), 0)));
      }
    }
  }

  void forget(Collection<Variable> variables) {
    if (paths.current != null && !variables.isEmpty()) {
      paths.way().cells().keySet().removeIf(cell -> variables.contains(cell.variable()));
    }
  }

  /** Returns the value of an object. That of an array is a pointer. */
  Operand load(Operand.Address address, Position at) {
    if (address.type().isArray()) {
      return addresses.decayed(address, at);
    }
    if (address.type().isStruct()) {
      return new Operand.Aggregate(
          addresses.leaves(address, at).stream().map(leaf -> load(leaf, at)).toList());
    }
    if (!address.lanes().isEmpty()) {
      Value whole = number(address.at(address.offset()), at);
      return new Operand.Numeric(
          Value.vector(
              address.lanes().stream()
                  .map(lane -> whole.lane(Math.min(lane, whole.type.lanes() - 1)))
                  .toList()));
    }
    if (address.region() instanceof Operand.View view) {
      return new Operand.Numeric(
          Value.vector(
              viewed(view, address, at).stream()
                  .map(lane -> as(address.type(), number(lane, at)))
                  .toList()));
    }
    Storage storage = storage(address, at);
    if (storage != null) {
      return new Operand.Numeric(fetch(storage, address, at));
    }
    Operand.Own own = (Operand.Own) address.region();
    Operand blank =
        address.type().scalar() == Type.Scalar.VOID
            ? Operand.UNKNOWN
            : new Operand.Numeric(Value.of(Value.plain(address.type()), 0));
    // An index outside the array gives zero, as checked mode promises.
    Operand result =
        address.offset().isConstant() || !marksAccesses || blank.equals(Operand.UNKNOWN)
            ? null
            : blank;
    for (long index : candidates(own, address.offset())) {
      operations += address.offset().isConstant() ? 0 : 2;
      Operand held =
          paths
              .way()
              .cells()
              .getOrDefault(new Paths.Cell(own.variable(), own.path(), index), blank);
      result = result == null ? held : paths.select(address.offset().equalTo(index), held, result);
    }
    return result == null ? blank : result;
  }

  private Value number(Operand.Address address, Position at) {
    return Paths.varying(load(address, at));
  }

  private @Nullable Storage storage(Operand.Address address, Position at) {
    if (address.region() instanceof Operand.Own own) {
      return storage(own, address.type());
    }
    if (address.type().scalar() == Type.Scalar.VOID) {
      throw new Obstacle(
          at, "it keeps a value of the type '" + Printer.type(address.type()) + "' in memory");
    }
    return ((Operand.Outside) address.region()).storage();
  }

  private long[] candidates(Operand.Own own, Value offset) {
    if (offset.isConstant()) {
      return offset.bits() >= 0 && offset.bits() < own.count()
          ? new long[] {offset.bits()}
          : new long[0];
    }
    if (own.count() <= MOST_CHOICES) {
      return LongStream.range(0, own.count()).toArray();
    }
    indexed.add(new Name(own.variable(), own.path()));
    return new long[0];
  }

  private static boolean isOutside(Storage storage, Value offset) {
    return storage.isOwn()
        && offset.isConstant()
        && Long.compareUnsigned(offset.bits(), storage.size()) >= 0;
  }

  private MemoryAccess.Place place(Storage storage, Operand.Address address, Position at) {
    return new MemoryAccess.Place(
        storage,
        address.offset(),
        storage.isOwn()
            ? 1
            : Math.min(address.alignment(), Addresses.layout(address.type(), at).alignment()));
  }

  private Value fetch(Storage storage, Operand.Address address, Position at) {
    if (isOutside(storage, address.offset())) {
      return Value.of(Value.plain(address.type()), 0);
    }
    Value variable = Value.variable(Value.plain(address.type()), storage.name(), at);
    MemoryAccess.Load load =
        new MemoryAccess.Load(paths.guard(), place(storage, address, at), variable, at);
    List<Value> given = load.guard().conjuncts();
    for (int i = paths.effects.size() - 1;
        !storage.isVolatile() && i >= Math.max(0, paths.effects.size() - LOOKED_BACK);
        i--) {
      Effect earlier = paths.effects.get(i);
      if (earlier instanceof MemoryAccess access
          && access.storage().equals(storage)
          && access.offset().equals(load.offset())
          && access.value().type.equals(variable.type)
          && given.containsAll(access.guard().conjuncts())
          // In the driver's own kernel, a bad store is left out, and the load then gives zero.
          && (startAsZeros || access instanceof MemoryAccess.Load)) {
        return access.value();
      }
      if (mayChange(earlier, load)) {
        break;
      }
    }
    operations++;
    paths.effects.add(load);
    return variable;
  }

  /**
   * Memory outside the stage may also change through another pointer, and by what another stage
   * does while this one waits.
   */
  private static boolean mayChange(Effect effect, MemoryAccess load) {
    Storage changed = effect.changed();
    if (changed == null) {
      return effect instanceof Effect.Loop
          || (!load.storage().isOwn()
              && !(effect instanceof MemoryAccess || effect instanceof Effect.Check));
    }
    return changed.equals(load.storage())
        ? !(effect instanceof MemoryAccess store && store.isApartFrom(load))
        : !changed.isOwn() && !load.storage().isOwn();
  }

  /** Stores a value that has the object's type. */
  void store(Operand.Address address, Operand operand, Position at) {
    if (address.type().isStruct()) {
      List<Operand.Address> leaves = addresses.leaves(address, at);
      if (!(operand instanceof Operand.Aggregate whole) || whole.leaves().size() != leaves.size()) {
        throw new Obstacle(at, "Sluice cannot follow this struct");
      }
      IntStream.range(0, leaves.size())
          .forEach(i -> store(leaves.get(i), whole.leaves().get(i), at));
    } else if (!address.lanes().isEmpty()) {
      storeLanes(address, Paths.varying(operand), at);
    } else if (address.region() instanceof Operand.View view) {
      List<Operand.Address> lanes = viewed(view, address, at);
      IntStream.range(0, lanes.size())
          .forEach(
              i ->
                  store(
                      lanes.get(i),
                      new Operand.Numeric(as(view.cell(), Paths.varying(operand).lane(i))),
                      at));
    } else {
      storeLeaf(address, operand, at);
    }
  }

  private void storeLeaf(Operand.Address address, Operand operand, Position at) {
    Storage storage = storage(address, at);
    if (storage != null) {
      if (!isOutside(storage, address.offset())) {
        operations++;
        paths.effects.add(
            new MemoryAccess.Store(
                paths.guard(), place(storage, address, at), Paths.varying(operand), at));
      }
      return;
    }
    Operand.Own own = (Operand.Own) address.region();
    for (long index : candidates(own, address.offset())) {
      Paths.Cell cell = new Paths.Cell(own.variable(), own.path(), index);
      assigned.add(cell);
      operations += address.offset().isConstant() ? 0 : 2;
      paths
          .way()
          .cells()
          .merge(
              cell,
              operand,
              (old, unused) ->
                  address.offset().isConstant()
                      ? operand
                      : paths.select(address.offset().equalTo(index), operand, old));
    }
  }

  private void storeLanes(Operand.Address address, Value parts, Position at) {
    Type.Scalar scalar = parts.type.scalar();
    int width = address.type().lanes();
    if (address.region() instanceof Operand.Own) {
      Value whole = number(address.at(address.offset()), at);
      List<Value> lanes =
          IntStream.range(0, width)
              .mapToObj(
                  i ->
                      address.lanes().contains(i)
                          ? parts.lane(address.lanes().indexOf(i))
                          : whole.lane(i))
              .toList();
      store(address.at(address.offset()), new Operand.Numeric(Value.vector(lanes)), at);
      return;
    }
    for (int i = 0; i < address.lanes().size(); i++) {
      store(
          addresses.plus(
              addresses.reinterpreted(
                  address.aligned(Addresses.layout(address.type(), at).alignment()), scalar, at),
              Value.of(address.lanes().get(i)),
              at),
          new Operand.Numeric(parts.lane(i)),
          at);
    }
  }

  /** Returns the components of a variable that lie where those of a view's object do. */
  private List<Operand.Address> viewed(Operand.View view, Operand.Address address, Position at) {
    int bytes = view.cell().scalar().bytes();
    int width = Storage.bytes(view.cell()) / bytes;
    if (address.type().scalar() == Type.Scalar.VOID
        || address.type().scalar().bytes() != bytes
        || address.offset().trailingZeros < Integer.numberOfTrailingZeros(bytes)
        || address.type() == BOOL
        || (width > 1 && !address.offset().isConstant())) {
      throw new Obstacle(at, "it uses '" + view.numbers().variable().name() + "' as another type");
    }
    Value first =
        address.offset().apply(Operator.SHIFT_RIGHT, Integer.numberOfTrailingZeros(bytes));
    return IntStream.range(0, address.type().lanes())
        .mapToObj(
            i ->
                width == 1
                    ? new Operand.Address(view.numbers(), first.plus(i), view.cell())
                    : new Operand.Address(
                        view.numbers(),
                        Value.of((first.bits() + i) / width),
                        view.cell(),
                        address.alignment(),
                        List.of((int) ((first.bits() + i) % width))))
        .toList();
  }

  private Value as(Type type, Value bits) {
    Type scalar = Value.plain(type.scalar());
    return bits.isInteger() && scalar.isIntegral()
        ? bits.as(scalar)
        : bits.type.equals(scalar)
            ? bits
            : Value.call(scalar, "as_" + scalar.scalar().spelling(), List.of(bits));
  }
}
