// Each event is named after the value that its key should have, or `none`.
#include <csetjmp>
#include <instr/statev.h>
#include <memory>
#include <string>
#include <string_view>
#include <sys/mman.h>

struct job {
  int data;
  long seq;
  int low : 3;
  std::string name;
  std::string_view view;
};

static job jobs[] = {{0, 10, -2, "ten", "tenth"}, {0, 11, 3, std::string(300, 'x'), {}}};

static void loop() {
  stat_ev("none");
  for (int i = 0;; i++) {
    job *it = jobs + i % 2;
    if (i == 2)
      break;
    stat_ev(it != jobs ? "11" : "10");
  }
  stat_ev("none");
}

static void leaves(bool throws) {
  job *it = nullptr;
  stat_ev("null");
  it = jobs;
  stat_ev("10");
  it->seq = 12;
  stat_ev("12");
  it->seq = 10;
  if (throws)
    throw 1;
}

// The program never follows this pointer, so the key must not crash on it.
static void dangles() {
  auto *it = static_cast<job *>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  stat_ev(it ? "null" : "");
}

static bool take(job **next) {
  *next = jobs + 1;
  return true;
}

static void filled() {
  job *it;
  if (take(&it))
    stat_ev("11");
}

static void owned() {
  auto it = std::make_unique<job>(jobs[0]);
  stat_ev("10");
}

static void shadowed() {
  const job *it = jobs;
  {
    std::shared_ptr<job> it = std::make_shared<job>(jobs[1]);
    stat_ev("11");
  }
  stat_ev(it ? "10" : "");
}

static void two_keys() {
  for (int step = 0; step < 2; step++) {
    job *it = jobs;
    step = 1;
    stat_ev(it ? "10" : "");
  }
}

static void caught() {
  try {
    job *it = jobs;
    stat_ev(it ? "10" : "");
    throw 1;
  } catch (int) {
    stat_ev("none");
  }
  stat_ev("none");
}

struct worker {
  worker() {
    job *it = jobs + 1;
    stat_ev(it ? "11" : "");
  }
};

static void dispose(job *it) { delete it; }

static void with_deleter() {
  stat_ev("none");
  std::unique_ptr<job, void (*)(job *)> it(new job(), dispose);
  it->seq = 13;
  stat_ev("13");
}

static void jumped() {
  static std::jmp_buf back;
  job *volatile it = jobs;
  stat_ev(it ? "10" : "");
  if (!setjmp(back)) { // NOLINT(cert-err52-cpp)
    it = jobs + 1;
    std::longjmp(back, 1); // NOLINT(cert-err52-cpp)
  }
  stat_ev(it ? "11" : "");
}

static void texts(const std::string &by_reference, std::string by_value, std::string_view view,
                  const unsigned char *bytes, const job *it) {
  std::string local = by_value + "!";
  by_value.clear();
  stat_ev_int("texts", int(by_reference.size() + view.size() + local.size()) + *bytes + it->data);
}

int main(int count, char **) { // NOLINT(bugprone-exception-escape): it catches the one that comes
  const unsigned char bytes[] = "raw";
  if (count > 1) {
    texts("reference", "value", std::string_view("a view", 3), bytes, jobs);
    texts("", "", {}, bytes, jobs + 1);
    return 0;
  }
  loop();
  leaves(false);
  try {
    leaves(true);
  } catch (int) {
    stat_ev("none");
  }
  dangles();
  filled();
  owned();
  shadowed();
  two_keys();
  caught();
  worker made;
  with_deleter();
  jumped();
  stat_ev("none");
}
