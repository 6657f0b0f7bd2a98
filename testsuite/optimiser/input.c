// What sparse optimises. evaluate.tcl takes only straight-line code on 32-bit integers.
int mix(int a, int b) { return (a * 31 + b) ^ (a + 7); }
int negate(int a, int b) { return a * -1 + b; }
int scale(int a, int b) { return a * 1 + b * 8 + 0; }
int count_down(int a, int b) { return ((100 - a) + 3) * b; }
int blend(int a, int b) { return (a & 255) | (b & 65280); }
int invert(int a, int b) { return (a ^ -1) + b; }
int offset(int a, int b) { return (a + 4) + (b + 12); }
int room_left(int a, int b) { return (64 - (a + 9)) * b; }
int is_less(int a, int b) { return a + 1 < b; }
int from_zero(int a, int b) { return (0 - a) * b; }
int square(int a, int b) { return (a - b) * (a - b); }
int is_at_most(int a, int b) {
  int limit = a;
  return (a <= limit) + b;
}
int length(int a, int b) {
  int end = a + b;
  return end - a;
}
int toggle(int a, int b) { return (a ^ 16) | (b | 0); }
int clear_low(int a, int b) {
  int mask = b - b + 7; // NOLINT(misc-redundant-expression): or the front end would fold it
  return (a & ~mask) + b;
}
int twice_left(int a, int b) { return ((a << 5) << 2) + b; }
int polynomial(int a, int b) { return (a * a + 3) * a + b * 5 + 2; }
int disjoint(int a, int b) { return (a & ~a) + b; }
int checksum(int a, int b) { return ((a << 3) + b) ^ (b * 17); }
