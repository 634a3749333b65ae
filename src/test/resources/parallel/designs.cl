// Stages between `in` and `out`, each as FPGA designs write it. The test defines DESIGN as one's number.
channel int in __attribute__((depth(4))), out __attribute__((depth(4)));
#define GET read_channel_intel(in)
#define PUT(value) write_channel_intel(out, value)
#define W 12

kernel void feed(global const int *x, int n) {
  uint hash = 0;
  for (int i = 0; i < n; i++) {
#ifdef SERIAL_FEED
    hash = 31 * hash + x[i];
#endif
    write_channel_intel(in, x[i] + (hash & 7));
  }
}

kernel void drain(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(out); }

int weighted(const int *taps) {
  int sum = 0;
  for (int k = 0; k < 4; k++) sum += (k + 1) * taps[k];
  return sum;
}

void push(int *window, int value) {
  for (int k = 0; k < 2; k++) window[k] = window[k + 1];
  window[2] = value;
}

kernel void design(int n, int width) {
#if DESIGN == 0  // One long shift register, cleared by a loop, with a while loop, a warm-up and a flush.
  int rows[2 * W + 3];
  for (int k = 0; k < 2 * W + 3; k++) rows[k] = 0;
  int count = -(W + 1);
  while (count != n) {
    for (int k = 2 * W + 2; k > 0; --k) rows[k] = rows[k - 1];
    if (count < n - (W + 1)) rows[0] = GET; else rows[0] = 0;
    if (count >= 0) {
      int sum = 0;
      for (int r = 0; r < 3; r++) for (int c = 0; c < 3; c++) { int at = r * W + c; sum += (at + 1) * rows[at]; }
      PUT(sum);
    }
    count++;
  }
#elif DESIGN == 1  // Line buffers of a width that is an argument, in nested loops that give only the inner cells.
  local int lines[2][64];
  int w[3][3];
  for (int y = 0; y < n / width; y++) for (int x = 0; x < width; x++) {
    int above = lines[0][x], middle = lines[1][x], pixel = GET;
    lines[0][x] = middle;
    lines[1][x] = pixel;
    for (int r = 0; r < 3; r++) for (int c = 0; c < 2; c++) w[r][c] = w[r][c + 1];
    w[0][2] = above, w[1][2] = middle, w[2][2] = pixel;
    if (y < 2 || x < 2) continue;
    PUT(w[0][0] + 2 * w[0][2] - 3 * w[1][1] + 5 * w[2][0] + 7 * w[2][2]);
  }
#elif DESIGN == 2  // A column and a row that are counted by hand.
  int line[64] = {0}, column = 0, row = 5;
  for (int i = 0; i < n; i++) {
    int pixel = GET;
    PUT(pixel - 2 * line[column] + 100 * row + column);
    line[column] = pixel;
    if (++column == width) { column = 0; row++; }
  }
#elif DESIGN == 3  // Floats: a window that goes to a helper, scalars that do not start as zero, and a cascade.
  int taps[4] = {0};
  float last = width, older = 0.1f, late = 0;
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 3; k++) taps[k] = taps[k + 1];
    taps[3] = GET;
    PUT(as_int(late + older) + weighted(taps) + taps[i & 3]);
    late = older * 0.7f;
    older = last;
    last = taps[3] * 0.3f;
  }
#elif DESIGN == 4  // Reductions, sent on after the loop.
  long sum = width;
  int least = 50, odd = 0;
  uchar mixed = 1;
  uint most = 0;
  for (int i = 0; i < n; i++) {
    int v = GET;
    sum += (long)v * v << 20;
    if (v < least) least = v;
    if (v & 1) odd++;
    mixed ^= v;
    most = max(most, (uint)v);
  }
  PUT(sum >> 20); PUT(least); PUT(odd); PUT(mixed); PUT(most);
#elif DESIGN == 5  // A transposed filter of structs and vectors, whose line buffer has the index i % W.
  typedef struct { int2 pair; char sign; } Sample;
  Sample line[W] = {{0}};
  int partial[3] = {0};
  for (int i = 0; i < n; i++) {
    int v = GET;
    Sample now = {(int2)(v, -v), v < 0};
    PUT(partial[0] + line[i % W].pair.y + line[i % W].sign);
    line[i % W] = now;
    for (int k = 0; k < 2; k++) partial[k] = partial[k + 1] + (k + 2) * v;
    partial[2] = v;
  }
#elif DESIGN == 6
  int state = 0;
  for (int i = 0; i < n; i++) PUT(state = state / 2 + GET);
#elif DESIGN == 7
  float sum = 0;
  for (int i = 0; i < n; i++) sum += GET;
  PUT(sum);
#elif DESIGN == 8
  int held = 0;
  for (int i = 0; i < n; i++) { int v = GET; if (v > 0) held = v; PUT(held); }
#elif DESIGN == 9
  int bins[8] = {0};
  for (int i = 0; i < n; i++) PUT(bins[GET & 7]++);
#elif DESIGN == 10
  for (int i = 0; i < n; i++) { int v = GET; if (v & 2) PUT(v); }
#elif DESIGN == 11  // One loop over a picture, with guards on a row and a column that it counts by hand.
  int lines[2][64] = {{0}}, w[3] = {0}, column = 0, row = 0;
  for (int i = 0; i < n; i++) {
    int pixel = GET;
    push(w, lines[0][column] + 3 * lines[1][column] - pixel);
    lines[0][column] = lines[1][column];
    lines[1][column] = pixel;
    if (row >= 2 && column >= 2) PUT(w[0] - 2 * w[1] + 5 * w[2] + row);
    if (++column == width) { column = 0; row++; }
  }
#elif DESIGN == 12  // A filter that keeps one result in ten.
  int w[3] = {0};
  for (int i = 0; i < n; i++) {
    push(w, GET);
    if (i % width == 7) PUT(w[0] + 2 * w[1] + 3 * w[2] + i / width);
  }
#elif DESIGN == 13  // A floating-point sum of each row, in its order.
  for (int y = 0; y < n / width; y++) {
    float sum = y;
    for (int x = 0; x < width; x++) sum += GET * 0.37f;
    PUT(as_int(sum));
  }
#elif DESIGN == 14  // A recurrence that starts anew in each row, however long that is.
  int length = n > 1000 ? n / 50 : width;
  for (int y = 0; y < n / length; y++) {
    int state = y;
    for (int x = 0; x < length; x++) PUT(state = state / 2 + GET);
  }
#endif
}
