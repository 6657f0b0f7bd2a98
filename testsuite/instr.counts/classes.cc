// Each C++ function is counted once, whatever variants GCC makes of it.
// also: -O2 -std=c++20
// also: -O2 -fnon-call-exceptions
// also: -O2 -fPIC -fdeclone-ctor-dtor
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

static int effects;

struct Base {
  Base() { effects++; }                // calls: 4 Base::Base
  explicit Base(int) : Base() {}       // calls: 1 Base::Base
  virtual ~Base() { effects++; }       // calls: 4 Base::~Base
  virtual int id() const { return 1; } // calls: 1 Base::id
};

struct Middle : virtual Base {
  Middle() { effects++; }               // calls: 3 Middle::Middle
  ~Middle() override { effects++; }     // calls: 3 Middle::~Middle
  int id() const override { return 2; } // calls: 2 Middle::id
};

struct Leaf : Middle {
  Leaf() { effects++; }           // calls: 2 Leaf::Leaf
  ~Leaf() override { effects++; } // calls: 2 Leaf::~Leaf
};

namespace geo {
inline namespace v2 {
struct V {
  int x;
  V operator*(V other) const { return {x * other.x}; }    // calls: 2 geo::v2::V::operator*
  bool operator==(V other) const { return x == other.x; } // calls: 1 geo::v2::V::operator==
  explicit operator std::vector<int>() const { // calls: 1 geo::v2::V::operator std::vector
    return {x};
  }
};
} // namespace v2

template <typename T> struct Box {
  T get() { return T(); } // calls: 2 geo::Box::get, 1 geo::Box::get
};

int scale(int x) { return 2 * x; }       // calls: 3 geo::scale
double scale(double x) { return 2 * x; } // calls: 1 geo::scale
} // namespace geo

namespace {
void fail() { throw std::runtime_error("no"); } // calls: 2 fail
} // namespace

constexpr int cube(int x) { return x * x * x; } // calls: ~ cube

static int start() { return ++effects; } // calls: 1
static int started = start();

static void lambdas() {   // calls: 1
  auto show = [](int x) { // calls: 3 lambdas::{lambda}::operator()
    std::printf("%d\n", x);
  };
  std::vector<int> numbers{1, 2, 3};
  std::for_each(numbers.begin(), numbers.end(), show);
  void (*volatile pointer)() = [] { effects++; }; // calls: 2
  pointer();
  pointer();
  int sum = 0;
  auto add = [&](int x) { sum += x; }; // calls: 1
  add(1);
  auto foldable = [](int x) { return x + 1; }; // calls: ~
  sum = foldable(sum) + foldable(1);
  auto folded = [](int x) { return x + 2; }; // calls: ~
  effects += sum + folded(1);
}

int main() { // calls: 1
  Base base(1);
  Middle middle;
  Leaf leaf;
  Base *volatile heap = new Leaf;
  effects += base.id() + middle.id() + heap->id();
  delete heap;
  geo::V v{3};
  effects += (v * v * v == v) + static_cast<std::vector<int>>(v)[0];
  effects += geo::Box<int>().get() + geo::Box<int>().get() + geo::Box<char>().get();
  effects += geo::scale(geo::scale(geo::scale(1))) + int(geo::scale(1.0)) + cube(3) + started;
  for (int i = 0; i < 2; i++)
    try {
      fail();
    } catch (const std::exception &error) {
      std::puts(error.what());
    }
  lambdas();
  std::printf("%d\n", effects);
}
