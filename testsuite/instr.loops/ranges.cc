#include <initializer_list>

template <typename T> static T total(std::initializer_list<T> values) {
  T sum = 0;
  for (T value : values) // trips: 2 3 3 1,0,1
    sum += value;
  return sum;
}

constexpr int triangle(int n) {
  int sum = 0;
  while (n) // trips: 1 2 2 0,0,1
    sum += n--;
  return sum;
}
static_assert(triangle(4) == 10, "still constant");

struct Base {};
struct Filler : virtual Base {
  explicit Filler(int count) {
    for (int i = 0; i < count; i++) // trips: 2 3 2 0,1,1
      last = i;
  }
  int last = 0;
};
struct Derived : Filler {
  Derived() : Filler(2) {}
};

struct Token {
  int left;
  ~Token() { left = 0; }
  explicit operator bool() const { return left; }
};

#define STOP_AT_ZERO(n)                                                                            \
  if (!(n))                                                                                        \
  break

template <typename T> static int drain(int left) {
  int trips = 0;
  while (T more{left--}) // trips: 1 2 2 0,0,1
    trips++;
  for (left = 3; T more{left}; left--) // trips: 1 3 3 0,0,1
    trips++;
  while (true) { // trips: 1 1 1 0,1
    T more{left};
    STOP_AT_ZERO(more);
  }
  return trips;
}

static int count_down(int left) {
  while (true) {                // trips: 1 2 2 0,0,1
    while (int more = left / 2) // trips: 2 2 2 1,0,1
      left = more;
    if (!left--)
      break;
  }
  return left + 1;
}

int main(int argc, char **) { // NOLINT(bugprone-exception-escape)
  auto search = [](int wanted) {
    for (int i = 0;; i++) // trips: 1 6 6 0,0,0,1
      if (i == wanted)
        throw 1;
  };
  try {
    search(5);
  } catch (int) {
  }
  return total<int>({1, 2, 3}) + total<int>({}) + triangle(argc + 1) + Filler(1).last +
         Derived().last + drain<Token>(2) + count_down(4) - 15;
}
