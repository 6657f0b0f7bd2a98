// What C++ adds: functions that every file may define, variants of one function, and exceptions.

extern "C" int printf(const char *, ...);

template <class T> T twice(T x) { return x + x; } // calls: 4, 1

struct Shape {
  Shape() { printf("made\n"); }           // calls: 2
  virtual ~Shape() { printf("gone\n"); }  // calls: 2
  virtual int sides() const { return 0; } // calls: 1
};

struct Square : Shape {
  int sides() const override { return 4; } // calls: 1
};

static void refuse(int sides) { // calls: 2
  if (sides == 0)
    throw 1;
}

int main() { // calls: 1
  Shape *shapes[] = {new Shape, new Square};
  auto show = [](int x) { printf("%d\n", x); }; // calls: 2
  for (Shape *shape : shapes) {                 // trips: 1 2
    int sides = shape->sides();
    show(twice(twice(sides)));
    try {
      refuse(sides);
    } catch (...) {
      printf("%g\n", twice(0.25));
    }
    delete shape;
  }
}
