// Only right where T is defined.
T scaled(T x) { return x * FACTOR; }
