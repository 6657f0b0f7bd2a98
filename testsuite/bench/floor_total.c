// Linked into the floor's builds, whose only thread-local variables are their counters.
// At exit it writes the main thread's total to floor.calls.
#include <link.h>
#include <stdio.h>

static int add_counters(struct dl_phdr_info *program, size_t size, void *total) {
  (void)size;
  const unsigned long *counters = program->dlpi_tls_data;
  for (int i = 0; i < program->dlpi_phnum; i++)
    if (program->dlpi_phdr[i].p_type == PT_TLS)
      for (size_t slot = 0; slot < program->dlpi_phdr[i].p_memsz / sizeof *counters; slot++)
        *(unsigned long *)total += counters[slot];
  return 1; // The program comes first, and its libraries have no counters.
}

__attribute__((destructor)) static void write_total(void) {
  unsigned long total = 0;
  dl_iterate_phdr(add_counters, &total);
  FILE *file = fopen("floor.calls", "w");
  if (file) {
    fprintf(file, "%lu\n", total);
    fclose(file);
  }
}
