// options: -std=c++17 +counter=malloc:1:1 +counter=std::strlen:0:0 +counter=std::count:0:0 +return=strlen:42
#include <algorithm>
#include <cassert>
#include <cstdlib>
#include <cstring>

int main() { // calls: 1
  assert(!std::malloc(1));
  void *memory = malloc(1);
  assert(memory && std::strlen("abc") == 42);
  std::free(memory);
  assert(std::count(&memory, &memory + 1, memory) == 0);
}
