// A coroutine counts when it is called, not each time that it resumes.
// options: -std=c++20 +gate='*'
#include <coroutine>
#include <cstdio>

#define UNSEEN __attribute__((no_instrument_function))

struct Task {
  struct promise_type {
    UNSEEN Task get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    UNSEEN std::suspend_always initial_suspend() { return {}; }
    UNSEEN std::suspend_never final_suspend() noexcept { return {}; }
    UNSEEN void return_void() {}
    UNSEEN void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

static void step(int i) { std::printf("%d\n", i); } // calls: 3

static Task steps() { // calls: 1
  for (int i = 0; i < 3; i++) {
    step(i);
    co_await std::suspend_always();
  }
}

int main() { // calls: 1
  Task task = steps();
  for (int i = 0; i < 4; i++)
    task.handle.resume();
}
