// Each function's name ends in the bytes that it asks for.
#include <cstdint>
#include <cstdlib>
#include <new>
#include <vector>

struct alignas(64) Aligned {
  char bytes[128];
};

static void *volatile kept;

static void c_family_1111() {
  void *memory = std::realloc(std::malloc(1), 10);
  std::free(memory);
  std::free(std::calloc(4, 25));
  if (posix_memalign(&memory, 64, 1000) == 0)
    std::free(memory);
}

static void failure_0() { kept = std::malloc(reinterpret_cast<uintptr_t>(kept) + PTRDIFF_MAX); }

static void news_162() {
  delete new int;
  delete[] new (std::nothrow) char[30];
  delete new Aligned;
  alignas(int) char place[sizeof(int)];
  new (place) int;
}

static void vector_400() { std::vector<int> numbers(100); }

static void thrower_8() {
  delete new long;
  throw 1;
}

static void catcher_2() {
  try {
    thrower_8();
  } catch (int) {
    delete new short;
  }
}

int main() { // NOLINT(bugprone-exception-escape)
  c_family_1111();
  failure_0();
  news_162();
  vector_400();
  catcher_2();
}
