// A coroutine counts when it is called. What it calls counts however it is resumed or ended.
#include <coroutine>
#include <cstdio>

struct Numbers {
  struct promise_type {
    int value;
    Numbers get_return_object() { // calls: 3
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }        // calls: 3
    std::suspend_always final_suspend() noexcept { return {}; } // calls: 2
    std::suspend_always yield_value(int next) {                 // calls: 6
      value = next;
      return {};
    }
    void return_void() {}                              // calls: 1
    void unhandled_exception() { std::puts("threw"); } // calls: 1
  };
  std::coroutine_handle<promise_type> handle;
};

struct Guard {
  ~Guard() { std::puts("left"); } // calls: 3
};

static int checked(int number) { // calls: 7
  if (number == 13)
    throw 1;
  return number;
}

static Numbers count(int from, int to) { // calls: 3
  Guard guard;
  for (int i = from; i < to; i++)
    co_yield checked(i);
}

static void take(Numbers numbers, int most) {    // calls: 3
  while (most-- > 0 && !numbers.handle.done()) { // trips: 3 8
    numbers.handle.resume();
    std::printf("%d\n", numbers.handle.promise().value);
  }
  numbers.handle.destroy();
}

int main() { // calls: 1
  take(count(0, 3), 9);
  take(count(0, 9), 2);
  take(count(12, 20), 9);
}
