package dev.sluice.generated.network;

import static dev.sluice.generated.design.Call.Kind.AUTORUN;
import static dev.sluice.generated.design.Call.Kind.WAITING;
import static dev.sluice.generated.design.Scalar.CHAR;
import static dev.sluice.generated.design.Scalar.FLOAT;
import static dev.sluice.generated.design.Scalar.INT;
import static dev.sluice.generated.design.Scalar.SHORT;
import static dev.sluice.generated.design.Scalar.UCHAR;
import static dev.sluice.generated.design.Scalar.UINT;
import static dev.sluice.generated.network.Mutant.as;
import static dev.sluice.generated.network.Mutant.over;

import dev.sluice.generated.design.Scalar;
import dev.sluice.generated.grammar.Place;
import dev.sluice.generated.grammar.Range;
import dev.sluice.generated.grammar.Type;
import java.util.List;
import java.util.function.ToIntFunction;

/** For each real design: its sizes, its launches, and the changes that keep it defined. */
final class Recipes {
  static final int MOST_LAUNCHES = 3;

  /**
   * One design.
   *
   * @param mayContract false if it relies on {@code FP_CONTRACT OFF}
   * @param steps mutates it, and returns a bound on the elements that a launch sends on one channel
   */
  record Recipe(String design, boolean mayContract, ToIntFunction<Mutant> steps) {}

  static final List<Recipe> ALL =
      List.of(
          new Recipe("blocked_gemv", true, Recipes::blockedGemv),
          new Recipe("cached_weights", true, Recipes::cachedWeights),
          new Recipe("corner_turn", true, Recipes::cornerTurn),
          new Recipe("fft", false, Recipes::fft),
          new Recipe("hash_chain", true, Recipes::hashChain),
          new Recipe("heat", false, Recipes::heat),
          new Recipe("in_place", true, Recipes::inPlace),
          new Recipe("polled_gain", true, Recipes::polledGain),
          new Recipe("pulses", false, Recipes::pulses),
          new Recipe("row_sums", false, Recipes::rowSums),
          new Recipe("systolic", true, Recipes::systolic),
          new Recipe("tiled_array", true, Recipes::tiledArray),
          new Recipe("wavefront", true, Recipes::wavefront));

  private Recipes() {}

  private static Place data(String name, Scalar scalar, int lanes) {
    return Place.variable(name, new Type.Num(scalar, lanes), null);
  }

  private static Place cells(String name, Scalar scalar, int length) {
    return Place.variable(name, new Type.Array(Type.Num.of(scalar), length), null);
  }

  private static int blockedGemv(Mutant m) {
    int wide = m.size("WIDE", 1, 2, 4);
    int tall = m.size("TALL", 3, 8);
    int broad = m.size("BROAD", 8, 16);
    m.size("LATENCY", 1, 3, 6);
    int bands = m.dice.between(1, 4) * m.scale;
    int rows = bands * tall;
    int columns = broad * m.dice.between(1, 3);
    m.vary("float products = 0;", "float products = part;", "float products = -0.0f;");
    m.vary("sum += partial[k];", "sum -= partial[k];", "sum = partial[LATENCY - 1 - k] + sum;");
    m.vary(
        "piece_of_y[row] = sum;", "piece_of_y[row] += sum;", "if (row & 1) piece_of_y[row] = sum;");
    m.inject(
        "multiply", "* piece_of_x[part * WIDE + k];", rows * columns, data("products", FLOAT, 1));
    m.launch(
        m.call("send_matrix", m.input(FLOAT, 1, rows * columns), rows, columns),
        m.call("send_x", m.input(FLOAT, 1, columns), columns, bands),
        m.call("send_z", m.input(FLOAT, 1, rows), rows),
        m.call("multiply", rows, columns, 2f, 0.3f),
        m.call("keep", m.output(FLOAT, 1, rows), rows));
    return rows * columns / wide;
  }

  private static int cachedWeights(Mutant m) {
    int run = m.size("RUN", 2, 4);
    int side = run * m.dice.between(1, 2);
    int planes = m.dice.between(1, 2);
    int groups = m.dice.between(1, 2);
    int pictures = m.dice.between(1, 2) * Math.max(1, m.scale / 4);
    int outputs = pictures * groups * side * side;
    m.vary("bank ^= 1;", "bank = !bank;", "bank = (bank + 1) % 2;");
    m.vary("char8 value = 0;", "char8 value = (char8)(tick & 7);", "char8 value = -1;");
    m.vary("(tap == 0 ? 0 : sums[f]) +", "(tap ? sums[f] : f) -", "(tap < 2 ? 1 : sums[f]) +");
    m.vary("(sums + 32) >> 6", "sums / 4096", "sums & 127");
    m.inject(
        "accumulate", "read_channel_intel(pixels);", outputs * planes * 9, data("value", CHAR, 8));
    m.launch(
        m.call(
            "supply",
            m.input(CHAR, 8, pictures * planes * side * side),
            m.input(CHAR, 8, groups * planes * 36),
            pictures,
            side,
            planes,
            groups),
        m.call("accumulate", outputs, planes * 9),
        m.call("store", m.output(CHAR, 4, outputs), outputs));
    return outputs * planes * 9;
  }

  private static int cornerTurn(Mutant m) {
    int side = m.size("SIDE", 4, 8, 12);
    int wide = m.size("WIDE", 1, 2, 4);
    int tiles = m.dice.between(1, 9) * m.scale;
    int words = tiles * side * side;
    m.vary("filling = !filling;", "filling ^= 1;", "filling = i / BEATS % 2;");
    m.vary("bool filling = false;", "uchar filling = 1;", "long filling = 0;");
    m.vary("[at % SIDE + k][at / SIDE]", "[at / SIDE][SIDE - 1 - at % SIDE - k]", "[at % SIDE][k]");
    m.vary("x[i * WIDE + k]", "x[(tiles * BEATS - 1 - i) * WIDE + k]", "x[i + k]");
    m.inject("turn", "read_channel_intel(by_rows);", words, cells("beat.word", UINT, wide));
    m.inject("store", "read_channel_intel(by_columns);", words, cells("beat.word", UINT, wide));
    m.launch(
        m.call("load", m.input(UINT, 1, words), tiles),
        m.call("turn", tiles),
        m.call("store", m.output(UINT, 1, words), tiles));
    return words;
  }

  private static int fft(Mutant m) {
    int points = 1 << m.size("LOG", 3, 4, 5);
    int lanes = m.size("LANES", 1, 2);
    int items = m.dice.oneOf(2, 8);
    int frames = m.dice.between(2, 12) * m.scale;
    m.replace("256", "" + items);
    m.replace(
        "uint me = get_local_id(0);", "/* own */ uint me;\n  /* each */ me = get_local_id(0);");
    for (String loop : List.of("for (int k = 0; k < LANES", "for (uint k = me")) {
      m.replace(loop, "/* each */ " + loop);
    }
    for (String use : List.of("write_channel_intel(samples", "frame[reversed")) {
      m.replace("lane++) " + use, "lane++) /* each */ " + use);
    }
    m.vary("times(old - in, turn)", "times(in - old, turn)", "(old - in).yx");
    m.vary("line += depth + 1;", "line = &line[depth] + 1;");
    m.vary("i % N, lines", "i & (N - 1), lines", "i, lines");
    m.inject(
        "transform",
        "value = read_channel_intel(samples[lane]);",
        (frames + 1) * points * lanes,
        data("value", FLOAT, 2));
    m.launch(
        over(m.call("gather", m.input(FLOAT, 2, frames * points * lanes)), frames * points, items),
        m.call("transform", m.input(FLOAT, 2, points / 2), frames),
        over(
            m.call("unscramble", m.output(FLOAT, 2, frames * points * lanes)),
            frames * items,
            items));
    return frames * points;
  }

  private static int hashChain(Mutant m) {
    int n = m.dice.between(20, 300) * m.scale;
    m.vary("round < 12", "round < 1", "round < 2 + (word & 1)");
    m.vary(
        "s->x ^= word;",
        "*s = (uint4)(word, s->x, s->y, word >> 3) >> 20;",
        "if (word & 1) *s = word;",
        "s->xy = s->yx + word;");
    m.vary("return s->y;", "return s->y++;", "return ((uint *)s)[word & 3];", "return word;");
    m.vary("y[i] = absorb", "y[i] += absorb", "y[n - 1 - i] = absorb", "y[i / 2] ^= absorb");
    m.launch(
        m.call("first", m.input(UINT, 1, n), n),
        m.call("second", n),
        m.call("third", n),
        m.call("fourth", m.output(UINT, 1, n), n));
    return n;
  }

  /** The oracle stops {@code settle} at its last read, which waits for the units. */
  private static int heat(Mutant m) {
    int width = m.size("WIDTH", 8, 16, 64);
    int wide = m.size("WIDE", 1, 2, 4);
    int steps = m.size("STEPS", 1, 2, 3);
    int rows = m.dice.between(3, 20) * m.scale;
    int strips = rows * width / wide;
    m.replace("Strip in, out;", "Strip in = {0}, out;");
    m.vary(
        "(column + WIDE) & (WIDTH - 1)",
        "(column + WIDE) % WIDTH",
        "column == WIDTH - WIDE ? 0 : column + WIDE");
    m.vary("if (column == 0) row++;", "row += !column;");
    m.vary("while (left != 0)", "while (left > 0)");
    m.vary("row == 0 ? here : window[k]", "window[k]", "id ? window[k] : 1");
    m.inject(
        "unit",
        "in = read_channel_intel(strips[id]);",
        strips + width,
        cells("in.cell", FLOAT, wide));
    m.launch(
        as(WAITING, m.call("settle", rows, 0.125f)),
        over(m.call("fetch", m.input(FLOAT, 1, rows * width)), strips),
        as(AUTORUN, m.call("unit"), steps),
        over(m.call("deposit", m.output(FLOAT, 1, rows * width)), strips));
    return strips;
  }

  private static int inPlace(Mutant m) {
    int wide = m.size("WIDE", 1, 3, 8);
    int count = m.dice.between(1, 900) * m.scale;
    String y = m.input(FLOAT, 1, count);
    m.vary(
        "first + k < count ? vector[first + k] : 0",
        "vector[min(first + k, count - 1)]",
        "first + k < count ? -vector[first + k] : 1");
    m.vary("y[i * WIDE + k] = beat", "y[i * WIDE + k] -= beat", "y[(i * WIDE + k) / 2] = beat");
    m.inject("axpy", "read_channel_intel(from_y);", count, cells("y.lane", FLOAT, wide));
    m.inject("limiter", "-LIMIT, LIMIT);", count, cells("beat.lane", FLOAT, wide));
    m.launch(
        m.call("read_x", m.input(FLOAT, 1, count), count),
        m.call("read_y", y, count),
        m.call("axpy", 0.3f, count),
        as(WAITING, m.call("limiter")),
        m.call("write_y", y, count));
    return count;
  }

  /** Samples of 12 bits keep the product of a sum and the gain within an int. */
  private static int polledGain(Mutant m) {
    int count = 64 + m.dice.between(0, 400) * m.scale;
    m.size("FADE", 1, 4, 7);
    String x = m.buffer(SHORT, 1, count, i -> m.dice.between(0, 4095));
    String offset = m.output(INT, 1, 1);
    m.vary(
        "if (arrived) setting = command;",
        "setting = arrived ? command : setting;",
        "setting.gain += arrived;");
    m.vary("convert_short_sat(", "(short)(", "convert_char_sat(");
    m.inject(
        "filter",
        "read_channel_intel(raw);",
        count,
        Place.variable("line[0]", Type.Num.of(SHORT), Range.around(4095)));
    m.launch(m.call("calibrate", x, offset, 192));
    m.launch(
        m.call("acquire", x, offset, count),
        m.call("filter", count),
        m.call("deliver", m.output(SHORT, 1, count), count));
    return count;
  }

  private static int pulses(Mutant m) {
    int n = m.dice.between(100, 1500) * m.scale;
    m.vary("1.1f * out", "0.3f * out", "-0.2f * out");
    m.vary("length = 1; }", "length = 1 + (i & 3); }", "length++; }");
    m.vary("(uint2)(i, length)", "(uint2)(as_uint(level), length)", "(uint2)(length).yx");
    m.vary("state = QUIET;\n    }", "state = i & 1;\n    }");
    m.vary(
        "y[count] = pulse;",
        "y[count] += pulse;",
        "if (pulse.y > 1) y[count / 2] = pulse;",
        "*y++ = pulse;");
    m.inject("detect", "read_channel_intel(smoothed);", n, data("level", FLOAT, 1));
    m.launch(
        m.call("listen", m.input(FLOAT, 1, n), n),
        m.call("smooth", n),
        m.call("detect", n, m.dice.oneOf(0.5f, 0.2f), 0.1f),
        m.call("record", m.output(UINT, 2, n)));
    return n + 1;
  }

  private static int rowSums(Mutant m) {
    int quads = m.size("QUADS", 1, 5, 16, 40);
    m.size("LATENCY", 1, 3, 8);
    int rows = m.dice.between(3, 40) * m.scale;
    m.vary("partial[k] = 0;", "partial[k] = k;", "partial[k] *= 0.25f;", "if (k) partial[k] = 0;");
    m.vary("ushort place", "uchar place", "long place");
    m.vary("place == QUADS - 1", "place + 1 >= QUADS", "!((place + 1) % QUADS)");
    m.vary("while (rows--) *y++", "while (rows--) y[rows]", "for (y += rows; rows; rows--) *--y");
    m.inject("project", "sum += partial[k];", rows * 8, data("sum", FLOAT, 1));
    m.launch(
        m.call("stream", m.input(FLOAT, 1, 4 * rows * quads), rows * quads),
        m.call("project", m.input(FLOAT, 1, 4 * quads), rows),
        m.call("keep", m.output(FLOAT, 1, rows), rows));
    return rows * quads;
  }

  private static int systolic(Mutant m) {
    int side = m.size("SIDE", 1, 2, 3);
    int share = m.size("SHARE", 1, 2, 3);
    int depth = m.size("DEPTH", 1, 2, 5);
    int tile = side * share;
    int columns = m.size("COLUMNS", tile, 3 * tile);
    int bands = m.dice.between(1, 6) * m.scale;
    int packets = bands * columns / tile * depth * share * share;
    m.vary("(row.first ? 0 : sums[0]) +", "(row.first ? r - c : -sums[0]) -");
    m.vary("bool first, last;", "uchar first; long last;");
    m.vary("left > 0; left--", "left; --left");
    m.inject(
        "unit",
        "read_channel_intel(southward[r][c]);",
        MOST_LAUNCHES * packets,
        data("column", FLOAT, 8));
    m.launch(
        m.call("feed_rows", m.input(FLOAT, 8, bands * tile * depth), bands),
        m.call("feed_columns", m.input(FLOAT, 8, columns * depth), bands),
        as(AUTORUN, m.call("unit"), side, side),
        m.call("collect", m.output(FLOAT, 1, bands * tile * columns), bands));
    return packets;
  }

  private static int tiledArray(Mutant m) {
    m.replace(
        "typedef struct { float lane[SIDE]; } Sums;", "typedef struct { float lane[4]; } Sums;");
    m.replace("Sums out;", "Sums out = {0};");
    int side = m.size("SIDE", 2);
    int share = m.size("SHARE", 2, 3);
    int across = m.size("ACROSS", 1, 2);
    int steps = m.size("STEPS", 2, 3);
    int blocks = m.size("BLOCKS", 1, 2);
    int bands = m.dice.between(1, 5) * m.scale;
    int tiles = bands * across;
    int ticks = (tiles * blocks + 1) * steps * share * share;
    int row = side * share * blocks * steps;
    m.vary("banks[~turn & 1]", "banks[(turn + 1) % 2]", "banks[!(turn & 1)]");
    m.vary("drain_start = clock;", "drain_start = clock + at / PERIOD;");
    m.inject("grid", "west = read_channel_intel(a_edges);", ticks, data("west.lane[1]", FLOAT, 8));
    m.launch(
        m.call("load_a", m.input(FLOAT, 8, bands * row), tiles),
        m.call("load_b", m.input(FLOAT, 8, across * row), tiles),
        m.call("feed_a", tiles),
        m.call("feed_b", tiles),
        m.call("grid", tiles),
        m.call("unload", m.output(FLOAT, 4, tiles * side * share * share), tiles));
    return ticks;
  }

  private static int wavefront(Mutant m) {
    int cells = m.size("CELLS", 2, 5, 12, 32);
    int stride = m.size("STRIDE", 8, 24);
    m.size("OPEN", 0, 4);
    int pairs = m.dice.between(4, 40) * m.scale;
    m.vary("a > b ? a : b", "max(a, b)", "a - ((a - b) & (a - b) >> 15)");
    m.vary("across[c] = best[c] = 0;", "across[c] = best[c] = pair & 1;");
    m.vary("ushort length;", "uchar length;", "long length;");
    m.inject(
        "align",
        "passing[0] = read_channel_intel(letters);",
        pairs * (stride + cells),
        data("passing[0]", UCHAR, 1));
    m.launch(
        m.call(
            "send_pairs",
            m.buffer(UCHAR, 1, pairs * cells, i -> m.dice.between(0, 3)),
            m.buffer(UCHAR, 1, pairs * stride, i -> m.dice.between(0, 3)),
            m.buffer(UCHAR, 1, pairs, i -> m.dice.between(0, stride)),
            pairs),
        m.call("align", pairs),
        m.call("keep", m.output(SHORT, 1, pairs), pairs));
    return pairs * stride;
  }
}
