// Each form of operator new. Only `pair` leaks.
#include <cstdio>
#include <new>
#include <string>

struct alignas(64) aligned {
  char bytes[64];
};

static void pair() {
  int *volatile first = new int(1);
  int *volatile second = new int(2);
  delete first;
  delete second;
}

int main(int argc, char **) {
  if (argc > 1) {
    const std::string first(100, 'a');
    const std::string second(100, 'b');
    return first == second;
  }
  try {
    pair();
    alignas(int) char room[sizeof(int)];
    int *volatile placed = new (room) int(3);
    int *volatile optional = new (std::nothrow) int(*placed);
    delete optional;
    aligned *volatile wide = new aligned;
    delete wide;
  } catch (const std::bad_alloc &) {
    return 7;
  }
}
