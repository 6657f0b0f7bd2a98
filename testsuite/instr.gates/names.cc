// How counters name C++ functions.
// options: +counter=ns::Tree::insert:1:2 '-fplugin-arg-instr-counter=V::operator*:0:0'
// options: +counter=V::operator==:0:0 +counter='V::operator[]:0:0' +counter='V::operator\,=1-'
// options: +counter=V::operator===1 +counter=_Z4pickd:0:0 +counter=lib::old:0:0
// options: +counter='Unsafe*:0:0' +counter='re:ab?c:0:0'
#include <cassert>
#include <string>

namespace ns {
template <typename T> struct Tree {
  int insert(T) { return 1; }      // calls: 2, 1
  int insert(T, int) { return 1; } // calls: 1
};
} // namespace ns

struct V {
  int x;
  int operator*(int) const { return x; }  // calls: 1
  int operator*=(int) const { return x; } // calls: 1
  int operator[](int) const { return x; } // calls: 1
  int operator,(int) const { return x; }  // calls: 2
  int operator==(int) const { return x; } // calls: 2
};

int pick(int) { return 1; }    // calls: 1
int pick(double) { return 1; } // calls: 1
int abc() { return 1; }        // calls: 1
int abcd() { return 1; }       // calls: 1

namespace lib {
inline namespace v1 {
int old() { return 1; } // calls: 1
} // namespace v1
} // namespace lib

// A pattern passes over what cannot return early.
struct Unsafe {
  int x;
  Unsafe() : x(1) {}                           // calls: 1
  ~Unsafe() { x = 0; }                         // calls: 1
  int &reference() { return x; }               // calls: 1
  std::string text() { return "text"; }        // calls: 1
  int Unsafe::*member() { return &Unsafe::x; } // calls: 1
  int safe() { return x; }                     // calls: 1
};

int main() { // calls: 1
  ns::Tree<int> numbers;
  ns::Tree<char> letters;
  assert(numbers.insert(1) == 0 && letters.insert('a') == 1);
  assert(numbers.insert(1, 2) == 1 && numbers.insert(1) == 0);
  V v{1};
  assert(v * 1 == 0 && (v *= 1) == 1 && v[1] == 0 && (v, 1) == 0 && (v, 2) == 1);
  assert((v == 1) == 0 && (v == 2) == 1);
  assert(pick(1) == 1 && pick(1.0) == 0 && lib::old() == 0 && abc() == 0 && abcd() == 1);
  Unsafe unsafe;
  assert(unsafe.reference() == 1 && unsafe.text() == "text" && unsafe.*unsafe.member() == 1);
  assert(unsafe.safe() == 0);
}
