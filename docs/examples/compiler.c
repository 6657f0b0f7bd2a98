/* A toy register allocator that compiles two jobs. A function is a list of live
   ranges, and a range that finds no free register is spilled. */
#include <instr.h>
#include <stdbool.h>

INSTR_STATISTIC(num_ranges, "regalloc", "Live ranges seen");
INSTR_STATISTIC(num_spills, "regalloc", "Live ranges spilled");
INSTR_STATISTIC(longest_range, "regalloc", "Longest live range");

enum { REGISTERS = 4 };

struct function {
  const char *name;
  int ranges;
  int pressure; /* about how many ranges are live at once */
};

static bool take_register(int *free_at, int start, int end) {
  for (int i = 0; i < REGISTERS; i++)
    if (free_at[i] <= start) {
      free_at[i] = end;
      return true;
    }
  return false;
}

static void allocate_registers(const struct function *function) {
  int free_at[REGISTERS] = {0};
  stat_ev_ctx_push_str("pass", "regalloc");
  for (int start = 0; start < function->ranges; start++) {
    int length = 1 + start * 7 % (2 * function->pressure);
    instr_stat_inc(&num_ranges);
    instr_stat_max(&longest_range, length);
    if (!take_register(free_at, start, start + length)) {
      instr_stat_inc(&num_spills);
      stat_ev_int("spills", 1);
    }
  }
  stat_ev_ctx_pop("pass");
}

static void compile(int job, const struct function *functions) {
  instr_stats_reset();
  stat_ev_ctx_push_fmt("job", "%d", job);
  for (; functions->name; functions++) {
    stat_ev_ctx_push_str("function", functions->name);
    stat_ev_int("ranges", functions->ranges);
    allocate_registers(functions);
    stat_ev_ctx_pop("function");
  }
  stat_ev_ctx_pop("job");
  instr_stats_print(stdout);
}

int main(void) {
  stat_ev_begin("compiler", NULL);
  compile(1, (const struct function[]){{"main", 30, 2}, {"parse", 200, 5}, {0}});
  compile(2, (const struct function[]){{"sha256", 120, 12}, {"print", 40, 4}, {0}});
  stat_ev_end();
  return 0;
}
