#include <vector>

template <typename T> static T total(const std::vector<T> &values) {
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
         Derived().last - 10;
}
